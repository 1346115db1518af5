// defined-behaviour=false
int nondet_int(void);
int main(void) { return __builtin_ctz(nondet_int() ^ 0x5a5a1); }
