static int trail;
static void note(int *digit) { trail = trail * 10 + *digit; }
static int early(int n) {
  __attribute__((cleanup(note))) int outer = 1;
  for (int i = 0; i < 2; i++) {
    __attribute__((cleanup(note))) int inner = 2;
    if (i == n) return trail;
    if (i) break;
    continue;
  }
  return -1;
}
static int kind(int c) {
  switch (c) { case 'a' ... 'z': return 1; case '0': case '1': c = 0; default: break; }
  return c ? 3 : 2;
}
static int jump(int n) {
  static void *const targets[] = { &&zero, &&one };
  goto *targets[n];
zero: return 10;
one: return 11;
}
static int started;
__attribute__((constructor(200))) static void second(void) { started *= 3; }
__attribute__((constructor(101))) static void first(void) { started = 2; }
int main(void) {
  int i = 0, sum = 0;
  check(started == 6 && early(1) == 2 && trail == 221);
  check(kind('q') == 1 && kind('1') == 2 && kind('#') == 3 && jump(1) == 11);
  do { if (i == 1) continue; sum += i; } while (++i < 4);
  do { if (sum) break; sum = 99; } while (0);
  for (; i-- > 2;) sum += 10;
  check(sum == 25 && i == 1);
  return 0;
}
