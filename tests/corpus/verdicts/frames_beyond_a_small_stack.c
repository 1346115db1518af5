// valid-memsafety=false --stack 4KB
int nondet_int(void);
static int inner(void) { char b[2000]; b[0] = 1; return b[0]; }
int main(void) { char a[2500]; a[0] = 1; return nondet_int() == 4711 ? inner() : a[0]; }
