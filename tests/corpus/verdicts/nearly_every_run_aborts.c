// valid-memsafety=true
#include <stdlib.h>
int nondet_int(void);
int main(void) { if (nondet_int() * 2654435761u != 77) abort(); return 0; }
