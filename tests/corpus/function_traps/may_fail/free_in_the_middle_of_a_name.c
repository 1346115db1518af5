#include <stdlib.h>
void queue_free_slot(void *p);
int f(unsigned k) {
  char *p = malloc(4);
  if (!p) return 0;
  queue_free_slot(p);
  return 0;
}
