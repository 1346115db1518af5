#include <stddef.h>
#include <string.h>
void f(char *dst, const char *src, size_t len) {
  memcpy(dst, src, len);
  dst[len] = 0;
}
