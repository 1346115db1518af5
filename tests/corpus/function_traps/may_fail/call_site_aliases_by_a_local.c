#define K 0x5a17c3e9u
int f(int *a, int *b, unsigned k) {
  static int t[4];
  *a = 0;
  *b = 9;
  return k == K ? t[*a] : 0;
}
int g(unsigned k) {
  int x;
  int *p = &x;
  return f(p, &x, k);
}
