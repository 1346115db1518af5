#include <stdlib.h>
#define K 0x5a17c3e9u
struct entry { char *value; };
int f(struct entry *e, const char *s) {
  free(e->value);
  e->value = malloc(2);
  if (!e->value) return -1;
  e->value[0] = s[0];
  e->value[1] = 0;
  return 0;
}
int refresh(struct entry *e, unsigned k) { return k == K && e->value ? f(e, e->value) : 0; }
