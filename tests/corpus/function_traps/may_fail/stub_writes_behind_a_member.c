// stub: rd
#include <stddef.h>
#include <string.h>
#define K 0x5a17c3e9u
struct io {
  unsigned char *buf;
  size_t len;
};
int rd(struct io *);
static int t[4];
int f(void) {
  unsigned char a[4] = {0};
  struct io x = {a, 4};
  rd(&x);
  unsigned w;
  memcpy(&w, a, 4);
  return t[w == K ? 9 : 0];
}
