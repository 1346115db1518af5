// stub: rd
#define K 0x5a17c3e9u
int rd(int port, void *out, int count);
static int t[4];
int f(void) {
  unsigned a[2] = {0};
  rd(1, a, 2);
  return t[a[1] == K ? 9 : 0];
}
