// defined-behaviour=true
int nondet_int(void);
static _Alignas(8) unsigned char pool[32];
int main(void) { return *(long *) (pool + 8 * (nondet_int() & 3)) != 0; }
