// valid-memsafety=false --stack 64KB
#include <alloca.h>
int main(void) {
  for (int i = 0; i < 4; i++) *(char *) alloca(20000) = 1;
  return 0;
}
