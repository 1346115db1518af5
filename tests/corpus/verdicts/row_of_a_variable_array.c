// valid-memsafety=false
int nondet_int(void);
int main(void) {
  int n = 2 + (nondet_int() & 1), grid[n][n];
  grid[0][n] = 1;
  return 0;
}
