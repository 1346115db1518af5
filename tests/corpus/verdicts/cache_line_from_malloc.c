// defined-behaviour=unknown
#include <stdlib.h>
struct line { _Alignas(4096) int count; };
int main(void) {
  struct line *line = malloc(sizeof *line);
  if (line) line->count = 1;
  free(line);
  return 0;
}
