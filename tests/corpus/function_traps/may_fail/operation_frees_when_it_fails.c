#include <stdlib.h>
struct vector { char *data; };
struct vector *vector_new(void) { return calloc(1, sizeof(struct vector)); }
int grow(struct vector *v) {
  char *larger = realloc(v->data, 64);
  if (!larger) { free(v->data); return -1; }
  v->data = larger;
  return 0;
}
void f(struct vector *v) { free(v->data); free(v); }
