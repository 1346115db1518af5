// assertions=false
#include <assert.h>
int nondet_int(void);
static union { unsigned char bytes[80]; long aligned; } frame;
int main(void) {
  frame.bytes[0] = 97;
  assert(frame.bytes[0] == 0 || nondet_int() != 77);
  return 0;
}
