struct p {
  int x;
};
int f(const void *a, const void *b) { return (*(struct p *const *)a)->x > (*(struct p *const *)b)->x; }
