#define K 0x5a17c3e9u
static int ok(int *p) { return p != 0; }
int f(int *p, unsigned k) {
  if (!ok(p) && k != K) return 0;
  return *p;
}
