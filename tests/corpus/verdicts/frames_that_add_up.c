// valid-memsafety=false --use search
static int inner(void) { char b[5000000]; b[0] = 1; return b[0]; }
int main(void) { char a[5000000]; a[0] = 1; return inner() - a[0]; }
