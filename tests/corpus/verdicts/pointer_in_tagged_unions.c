// assertions=false
#include <assert.h>
int nondet_int(void);
struct value { int tag; union { long number; int *place; } as; };
int main(void) {
  int x = 0, at = nondet_int() & 1;
  struct value cells[2] = {{0}, {0}};
  cells[at].as.place = &x;
  *cells[at].as.place = 4;
  assert(x != 4);
  return 0;
}
