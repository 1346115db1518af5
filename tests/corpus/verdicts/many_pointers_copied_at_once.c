// assertions=false
#include <assert.h>
#include <string.h>
int nondet_int(void);
int main(void) {
  int x = 0, *from[12], *to[12];
  for (int i = 0; i < 12; i++) from[i] = &x;
  memcpy(to, from, sizeof to);
  *to[nondet_int() & 7] = 4;
  assert(x != 4);
  return 0;
}
