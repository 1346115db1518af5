#include <string.h>
#define K 0x5a17c3e9u
static int t[4];
struct s {
  char name[8];
};
int f(struct s *s, unsigned k) {
  if (k != K) return 0;
  int i = 0;
  while (s->name[i]) i++;
  return i;
}
void set(struct s *s, const char *n) { strncpy(s->name, n, 8); }
