// defined-behaviour=false
struct __attribute__((packed)) header { char kind; int length; };
static int get(const int *p) { return *p; }
int main(void) { _Alignas(4) struct header h = {1, 2}; return get(&h.length); }
