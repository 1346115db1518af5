// defined-behaviour=false
#include <stdlib.h>
int nondet_int(void);
int main(void) {
  int *old = calloc(2, sizeof *old), *grown = old ? realloc(old, 3 * sizeof *old) : 0;
  return grown && grown[nondet_int() == 40 ? 2 : 1] > 0;
}
