#include <string.h>
#define K 0x5a17c3e9u
struct c {
  unsigned a, b;
};
static struct c g;
static int t[4];
void set(unsigned k) { g.b = k; }
int f(void) {
  unsigned w[2];
  memcpy(w, &g, 8);
  return t[w[1] == K ? 9 : 0];
}
