// no-division-by-zero=false
int nondet_int(void);
int main(void) { int x = nondet_int(); return x / x; }
