void reach_error(void);
int __VERIFIER_nondet_int(void);
int main(void) {
  float zero = 0.0f;
  if (__VERIFIER_nondet_int()) zero = -0.0f;
  if (1 / zero < 0) reach_error();
}
