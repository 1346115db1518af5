// defined-behaviour=unknown
#include <stdlib.h>
int main(void) {
  char digits[4];
  digits[3] = 0;
  strtol(digits, 0, 10);
  return 0;
}
