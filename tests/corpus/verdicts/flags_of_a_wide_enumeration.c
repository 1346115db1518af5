// assertions=true
#include <assert.h>
enum flags { READ = 1, WRITE = 2, TOP = 0x80000000 };
static enum flags usual = READ | WRITE;
int main(void) {
  unsigned flags = READ | WRITE;
  flags |= TOP;
  assert((flags & READ) && usual != READ);
  return 0;
}
