#include <stddef.h>
#include <stdlib.h>
void *calloc_(size_t);
void *kzalloc(size_t n);
static int t[4];
int f(void) {
  int *p = kzalloc(4);
  if (!p) return 0;
  int r = t[*p];
  free(p);
  return r;
}
