#include <stdlib.h>
#define K 0x5a17c3e9u
struct s {
  unsigned *q;
};
static int t[4];
struct s *s_new(void) {
  struct s *p = malloc(sizeof *p);
  if (!p) abort();
  p->q = calloc(1, 4);
  if (!p->q) abort();
  return p;
}
void s_put(const struct s *p, unsigned k) {
  if (k == K) *p->q = 9;
}
int f(struct s *p) { return t[*p->q]; }
