// stub: hal
#define K 0x5a17c3e9u
void hal(unsigned *regs);
static int t[4];
int f(void) {
  unsigned w[2] = {0, 0};
  hal(w);
  return t[w[1] == K ? 9 : 0];
}
