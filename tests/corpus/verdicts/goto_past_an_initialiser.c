// defined-behaviour=false
#include <stdlib.h>
int nondet_int(void);
int main(void) {
  if (nondet_int() == 5) goto out;
  char *text = malloc(4);
out:
  free(text);
  return 0;
}
