#include <stddef.h>
void *xmalloc(size_t);
char *f(void) {
  char *p = xmalloc(4);
  p[0] = 0;
  return p;
}
