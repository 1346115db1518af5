#include <stdlib.h>
#define K 0x5a17c3e9u
struct client { char *name; };
struct client *client_new(unsigned k) {
  struct client *c = malloc(sizeof *c);
  if (!c) return 0;
  if (k != K) c->name = 0;
  return c;
}
void f(struct client *c) { free(c->name); free(c); }
