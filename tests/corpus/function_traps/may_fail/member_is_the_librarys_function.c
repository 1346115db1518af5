#define K 0x5a17c3e9u
static int bad(unsigned k) {
  int t[4] = {0};
  return t[k == K ? 9 : 0];
}
struct s {
  int (*op)(unsigned);
};
void s_init(struct s *p) { p->op = bad; }
int f(struct s *p, unsigned k) { return p->op(k); }
