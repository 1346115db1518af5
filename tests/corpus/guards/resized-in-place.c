#include <stdlib.h>
void reach_error(void);
int main(void) {
  char *old = malloc(16), *shrunk = realloc(old, 8);
  if (old && shrunk == old) reach_error();
}
