#include <stdlib.h>
#define K 0x5a17c3e9u
struct s {
  char *b;
};
struct s *s_new(void) {
  struct s *p = malloc(sizeof *p);
  if (!p) return 0;
  p->b = malloc(4);
  if (!p->b) {
    free(p);
    return 0;
  }
  return p;
}
void s_drop_cache(struct s *p, unsigned k) {
  if (k == K) {
    free(p->b);
    p->b = 0;
  }
}
void f(struct s *p) { p->b[0] = 1; }
