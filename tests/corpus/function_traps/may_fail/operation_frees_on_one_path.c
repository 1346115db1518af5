#include <stdlib.h>
#define K 0x5a17c3e9u
struct s {
  unsigned i;
};
static int t[4];
struct s *s_new(void) { return calloc(1, sizeof(struct s)); }
void s_set(struct s *p, unsigned k) {
  if (k == K) {
    p->i = 9;
  } else if (k == 1)
    free(p);
}
int f(struct s *p) { return t[p->i]; }
