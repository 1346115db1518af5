// valid-memsafety=true --stack 64KB
int nondet_int(void);
int main(void) {
  int n = 20000 + (nondet_int() & 1);
  for (int i = 0; i < 4; i++) { char row[n]; row[0] = 1; }
  return 0;
}
