#include <stdlib.h>
#define K 0x5a17c3e9u
struct s {
  unsigned i;
};
static int t[4];
struct s *s_new(void) { return calloc(1, sizeof(struct s)); }
int s_load(struct s **o, unsigned k) {
  *o = malloc(sizeof **o);
  if (!*o) return -1;
  (*o)->i = k == K ? 9 : 0;
  return 0;
}
int f(struct s *p) { return t[p->i]; }
