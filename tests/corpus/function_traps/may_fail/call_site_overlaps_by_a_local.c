#include <stddef.h>
#include <string.h>
#define K 0x5a17c3e9u
void f(char *dst, const char *src, size_t n) { memcpy(dst, src, n); }
void g(char *b, unsigned k) {
  char *q = b + 1;
  if (k == K) f(q, b, 4);
}
