/* Verdict: false. The midpoint of a range leaves the range when the sum wraps. */
extern unsigned __VERIFIER_nondet_uint(void);
extern void reach_error(void);

static unsigned midpoint(unsigned low, unsigned high) { return (low + high) / 2; }

int main(void) {
  unsigned low = __VERIFIER_nondet_uint();
  unsigned high = __VERIFIER_nondet_uint();
  if (low > high) return 0;
  unsigned middle = midpoint(low, high);
  if (middle < low || middle > high) reach_error();
  return 0;
}
