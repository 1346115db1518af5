// defined-behaviour=false
#include <string.h>
int nondet_int(void);
struct reply { char kind; int code; long spare; };
static struct reply make(int code) { struct reply r; r.kind = 1; r.code = code; return r; }
static long spare_of(struct reply r) { return r.spare; }
int main(void) {
  struct { int n; struct reply r; } first = {1, make(nondet_int())}, second;
  memcpy(&second, &first, sizeof second);
  return spare_of(second.r) == 4;
}
