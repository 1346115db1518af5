/* Verdict: true. Its loops are too long to unroll, so the proof needs invariants. */
extern void reach_error(void);
extern int __VERIFIER_nondet_int(void);

int source[100000], mirror[100000];

int main(void) {
  int count = __VERIFIER_nondet_int();
  if (count < 0 || count > 100000) return 0;
  for (int i = 0; i < count; i++) source[i] = __VERIFIER_nondet_int();
  for (int i = 0; i < count; i++) mirror[i] = source[count - 1 - i];
  for (int i = 0; i < count; i++)
    if (mirror[i] != source[count - 1 - i]) reach_error();
}
