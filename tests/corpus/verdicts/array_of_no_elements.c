// defined-behaviour=false
int nondet_int(void);
int main(void) {
  int n = nondet_int() & 7;
  char scratch[n];
  return sizeof scratch > 8;
}
