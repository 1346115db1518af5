#include <stdlib.h>
#define K 0x5a17c3e9u
static char *p;
void m_init(void) { p = malloc(4); }
void m_close(unsigned k) {
  if (k == K) free(p);
}
int f(void) {
  if (!p) return 0;
  p[0] = 1;
  return 0;
}
