#include <stdlib.h>
struct message { char *text; };
struct message *message_new(void) {
  struct message *m = malloc(sizeof *m);
  if (!m) return 0;
  m->text = "none";
  return m;
}
void f(struct message *m) { free(m->text); free(m); }
