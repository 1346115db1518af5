// assertions=false
#include <assert.h>
int nondet_int(void);
union cell { double number; int *place; };
int main(void) {
  int x = 0;
  union cell a;
  a.place = &x;
  *a.place = nondet_int();
  assert(x != 987654321);
  return 0;
}
