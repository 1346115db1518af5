// valid-memsafety=true
#include <stdlib.h>
int nondet_int(void);
struct fixed { char data[4]; int after; };
struct open { int length; char data[]; };
int main(void) {
  struct fixed f = {0};
  struct open *o = malloc(sizeof *o + 8);
  if (o) o->data[nondet_int() & 7] = f.data[nondet_int() & 3];
  free(o);
  return 0;
}
