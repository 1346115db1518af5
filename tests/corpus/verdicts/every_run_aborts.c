// valid-memsafety=unknown
#include <stdlib.h>
int nondet_int(void);
int main(void) { if (nondet_int() / 2 < 2000000000) abort(); return 0; }
