// defined-behaviour=false
#include <string.h>
int main(void) {
  char name[8];
  memcpy(name, "abc", 3);
  return strlen(name) == 3;
}
