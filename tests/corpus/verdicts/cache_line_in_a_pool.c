// defined-behaviour=false
struct line { _Alignas(64) int count; };
static _Alignas(64) char pool[256];
int main(void) { return ((struct line *) (pool + 16))->count; }
