// defined-behaviour=false
int nondet_int(void);
int main(void) {
  int table[4], at = nondet_int() & 3;
  for (int i = 0; i < 3; i++) table[i] = i;
  return table[at] > 1;
}
