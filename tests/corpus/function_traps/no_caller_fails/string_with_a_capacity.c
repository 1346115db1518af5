#include <stddef.h>
#include <string.h>
void f(char *dst, size_t size, const char *src) {
  if (size) {
    strncat(dst, src, size - strlen(dst) - 1);
  }
}
