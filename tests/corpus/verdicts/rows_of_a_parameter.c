// valid-memsafety=true
int nondet_int(void);
static int trace(int m[2][3]) { return m[0][0] + m[nondet_int() & 1][2]; }
int main(void) { int m[2][3] = {{0}}; return trace(m); }
