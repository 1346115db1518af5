// defined-behaviour=false
int nondet_int(void);
static int parse(int c, int *digit) {
  if (c < '0' || c > '9') return 0;
  *digit = c - '0';
  return 1;
}
int main(void) {
  int digit;
  parse(nondet_int(), &digit);
  return digit == 3;
}
