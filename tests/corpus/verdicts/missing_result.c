// defined-behaviour=false
int nondet_int(void);
static int sign(int x) {
  if (x > 0) return 1;
  if (x < 0) return -1;
}
int main(void) { return sign(nondet_int()); }
