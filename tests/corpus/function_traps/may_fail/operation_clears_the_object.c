#include <string.h>
#define K 0x5a17c3e9u
struct s {
  char *p;
};
void s_init(struct s *s, char *p) { s->p = p; }
void s_clear(struct s *s, unsigned k) {
  if (k == K) memset(s, 0, sizeof *s);
}
int f(struct s *s) { return *s->p; }
