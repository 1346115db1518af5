#include <stdlib.h>
void reach_error(void);
int main(void) {
  char *block = calloc(200, 1);
  block[199] = 1;
  block = realloc(block, 300);
  if (block[199]) reach_error();
}
