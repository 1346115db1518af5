// assertions=unknown
#include <assert.h>
#include <stdio.h>
static int count;
int putchar(int letter) { assert(count++ < 4); return letter; }
int main(void) {
  for (int i = 0; i < 8; i++) printf("\n");
  return 0;
}
