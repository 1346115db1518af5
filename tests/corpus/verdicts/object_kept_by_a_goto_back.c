// assertions=false
#include <assert.h>
int nondet_int(void);
int main(void) {
  int *earlier = 0, tries = 0;
again:;
  int counts[2][2] = {{1, 2}, {3, 4}};
  if (earlier) *earlier = 7;
  earlier = &counts[1][0];
  if (++tries < 2) goto again;
  assert(counts[1][0] == 3 || nondet_int() != 77);
  return 0;
}
