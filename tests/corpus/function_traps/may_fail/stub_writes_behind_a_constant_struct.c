// stub: rd
#define K 0x5a17c3e9u
struct io {
  unsigned *rx;
};
int rd(const struct io *);
static int t[4];
int f(void) {
  unsigned a = 0;
  struct io x = {&a};
  rd(&x);
  return t[*x.rx == K ? 9 : 0];
}
