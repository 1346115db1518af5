#include <stdlib.h>
#define K 0x5a17c3e9u
struct s {
  unsigned i;
};
static int t[4];
struct s *s_new(void) { return calloc(1, sizeof(struct s)); }
int f(struct s *p) { return t[p->i]; }
int g(unsigned k) {
  struct s x = {k == K ? 9 : 0};
  return f(&x);
}
