// defined-behaviour=false
#include <string.h>
static void copy(void *to, const void *from) { memcpy(to, from, sizeof(void *)); }
int main(void) {
  _Alignas(8) char bytes[16] = {0};
  char *odd = bytes + 1;
  int *word;
  copy(&word, &odd);
  return *word;
}
