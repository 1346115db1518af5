void reach_error(void);
int __VERIFIER_nondet_int(void);
int main(void) {
  int count = 0, *pointer = &count;
  while (__VERIFIER_nondet_int()) {
    *pointer += 1;
    if (count == 70) reach_error();
  }
}
