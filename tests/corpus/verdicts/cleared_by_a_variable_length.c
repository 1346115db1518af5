// no-division-by-zero=false
#include <string.h>
int nondet_int(void);
int main(void) {
  int weights[4] = {1, 1, 1, 1}, n = nondet_int() & 3;
  memset(weights, 0, n * sizeof *weights);
  return 12 / weights[2];
}
