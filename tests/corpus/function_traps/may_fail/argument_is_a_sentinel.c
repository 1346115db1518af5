#define K 0x5a17c3e9u
struct n {
  int v;
};
static struct n nil;
static int t[4];
struct n *get_nil(void) { return &nil; }
int f(struct n *p, unsigned k) { return p == &nil && k == K ? t[9] : 0; }
