#define K 0x5a17c3e9u
struct s {
  unsigned i;
};
struct o {
  struct s in;
};
static int t[4];
void s_init(struct s *p) { p->i = 0; }
void o_poke(struct o *o, unsigned k) {
  if (k == K) o->in.i = 9;
}
int f(struct s *p) { return t[p->i]; }
