// assertions=true
#include <assert.h>
struct pair { int first, second; };
int main(void) {
  struct pair *now = 0, *before;
  int count = 0;
again:;
  struct pair *made = &(struct pair) {.second = count++};
  before = now;
  now = made;
  if (count < 3) goto again;
  assert(now == before && before->second == 2);
  return 0;
}
