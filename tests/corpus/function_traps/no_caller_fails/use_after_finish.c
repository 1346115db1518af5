#include <stdlib.h>
struct s {
  char *b;
};
struct s *s_new(void) {
  struct s *p = malloc(sizeof *p);
  if (!p) abort();
  p->b = malloc(4);
  if (!p->b) abort();
  return p;
}
void s_finish(struct s *p) { free(p->b); }
void f(struct s *p) { p->b[0] = 1; }
