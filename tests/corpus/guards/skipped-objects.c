int nondet_int(void);
int main(void) {
  int *kept = 0;
  switch (nondet_int() & 1) {
    int local;
  default:
    local = 1;
    kept = &local;
  }
  return *kept;
}
