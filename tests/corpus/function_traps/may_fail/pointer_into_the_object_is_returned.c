#include <stdlib.h>
struct s {
  unsigned i;
};
static int t[4];
struct s *s_new(void) { return calloc(1, sizeof(struct s)); }
unsigned *s_slot(struct s *p) { return &p->i; }
int f(struct s *p) { return t[p->i]; }
