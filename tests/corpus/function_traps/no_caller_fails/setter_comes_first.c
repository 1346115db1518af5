struct s {
  int *q;
  unsigned n;
};
void s_init(struct s *p) {
  p->q = 0;
  p->n = 0;
}
void s_bind(struct s *p, int *q) { p->q = q; }
int f(struct s *p) { return *p->q; }
