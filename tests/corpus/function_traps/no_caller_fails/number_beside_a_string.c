#include <stddef.h>
int f(const char *s, size_t n) {
  size_t i = 0;
  while (s[i]) i++;
  return i == n;
}
