// assertions=false
#include <assert.h>
union word { int *place; struct { unsigned low, high; } half; };
int main(void) {
  int x = 0;
  union word a, b;
  a.place = &x;
  b.half.low = a.half.low;
  b.half.high = a.half.high;
  *b.place = 4;
  assert(x != 4);
  return 0;
}
