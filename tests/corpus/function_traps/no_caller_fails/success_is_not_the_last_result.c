struct s {
  unsigned d;
};
int s_init(struct s *p, unsigned d) {
  if (d) {
    p->d = d;
    return 1;
  }
  return 0;
}
unsigned f(struct s *p, unsigned x) { return x / p->d; }
