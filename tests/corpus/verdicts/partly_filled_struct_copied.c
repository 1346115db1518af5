// defined-behaviour=true
#include <string.h>
int nondet_int(void);
struct reply { char kind; int code; long spare; };
static struct reply make(int code) { struct reply r; r.kind = 1; r.code = code; return r; }
static int code_of(struct reply r) { return r.code; }
int main(void) {
  struct reply first = make(nondet_int()), second, third;
  second = first;
  memcpy(&third, &second, sizeof third);
  return code_of(third) == 4;
}
