// defined-behaviour=unknown
#include <stdio.h>
int main(void) {
  char text[8];
  snprintf(text, sizeof text, "%d", 12);
  return text[1] == '2';
}
