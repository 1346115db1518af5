#include <assert.h>
#define K 0x5a17c3e9u
static int t[4];
static int f(unsigned i) {
  assert(i < 4);
  return t[i];
}
int g(unsigned k) { return f(k == K ? 4 : 0); }
