// defined-behaviour=true
int main(void) {
  int n, cells[3];
  __CPROVER_assume(n >= 0 && n < 3);
  return cells[n] > 0;
}
