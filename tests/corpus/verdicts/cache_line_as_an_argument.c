// defined-behaviour=true --function count
struct line { _Alignas(4096) int count; };
int count(struct line *line) { return line->count; }
