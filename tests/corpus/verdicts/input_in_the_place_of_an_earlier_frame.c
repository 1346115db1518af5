// defined-behaviour=true
int nondet_int(void);
static int first(void) { char scratch[512]; scratch[0] = 1; return scratch[0]; }
static int second(void) {
  char cells[64];
  __CPROVER_assume(1);
  return cells[nondet_int() & 63] & 0;
}
int main(void) { return first() + second(); }
