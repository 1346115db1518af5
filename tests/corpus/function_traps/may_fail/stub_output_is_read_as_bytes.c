// stub: hal
#include <string.h>
#define K 0x5a17c3e9u
struct c {
  unsigned a, b;
};
void hal(struct c *);
static int t[4];
int f(void) {
  struct c g = {0, 0};
  unsigned w[2];
  hal(&g);
  memcpy(w, &g, 8);
  return t[w[1] == K ? 9 : 0];
}
