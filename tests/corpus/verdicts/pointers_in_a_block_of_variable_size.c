// assertions=false
#include <assert.h>
#include <stdlib.h>
int nondet_int(void);
struct map { int *slots[2]; };
int main(void) {
  int x = 0, key = nondet_int() & 1;
  struct map first = {{&x, &x}}, *m = malloc(sizeof *m + key % 2);
  if (!m) return 0;
  *m = first;
  *m->slots[key] = 4;
  assert(x != 4);
  return 0;
}
