// defined-behaviour=false --function first
#include <stddef.h>
int first(void *(*allocate)(size_t)) {
  int *block = allocate(sizeof *block);
  return block && *block == 7;
}
