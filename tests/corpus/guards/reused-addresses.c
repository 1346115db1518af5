#include <stdlib.h>
int main(void) {
  char *first = malloc(1);
  unsigned long address = (unsigned long) first;
  free(first);
  char *second = malloc(1);
  if (second && (unsigned long) second == address) second[1] = 0;
  free(second);
}
