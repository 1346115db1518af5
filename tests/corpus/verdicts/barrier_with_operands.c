// assertions=true
#include <assert.h>
int main(void) {
  int key = 5;
  char secret[4] = {0};
  __asm__ volatile("" : "+r"(key) : "r"(secret) : "memory");
  assert(key == 5 && !secret[0]);
  return 0;
}
