// defined-behaviour=true
#include <string.h>
int nondet_int(void);
int main(void) {
  int status = 1;
  if (nondet_int()) goto out;
  char name[4];
  strcpy(name, "ab");
  status = name[1];
out:
  return status;
}
