// valid-memsafety=false
int nondet_int(void);
static int first(int m[2][3], int column) { return m[0][column]; }
int main(void) { int m[2][3] = {{0}}; return first(m, nondet_int() == 5150 ? 3 : 2); }
