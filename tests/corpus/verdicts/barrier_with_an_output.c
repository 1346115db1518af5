// assertions=unknown
#include <assert.h>
int main(void) {
  int key = 5;
  __asm__ volatile("" : "=m"(key));
  assert(key == 5);
  return 0;
}
