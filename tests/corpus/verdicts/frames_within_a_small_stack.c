// valid-memsafety=true --stack 4KB
static int inner(void) { char b[1500]; b[0] = 1; return b[0]; }
static int other(void) { char b[2500]; b[0] = 1; return b[0]; }
int main(void) { return inner() - other(); }
