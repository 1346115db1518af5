#define K 0x5a17c3e9u
struct c {
  void (*cb)(void);
};
static struct c g;
void set(void (*x)(void)) { g.cb = x; }
void f(unsigned k) {
  if (k == K) g.cb();
}
