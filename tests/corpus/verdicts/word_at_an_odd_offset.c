// defined-behaviour=false
#include <stdint.h>
int nondet_int(void);
int main(void) {
  uint32_t words[3] = {0};
  return *(uint32_t *) ((char *) words + (nondet_int() == 31337 ? 2 : 4));
}
