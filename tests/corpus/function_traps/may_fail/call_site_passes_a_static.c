#define K 0x5a17c3e9u
static unsigned g;
static int t[4];
int f(unsigned *p, unsigned k) {
  g = 0;
  *p = k == K ? 9 : 0;
  return t[g];
}
int h(unsigned k) { return f(&g, k); }
