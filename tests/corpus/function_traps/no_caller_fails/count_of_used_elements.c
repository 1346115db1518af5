struct st {
  int *items;
  unsigned count;
};
void f(struct st *s, int v) {
  if (s->count < 16) s->items[s->count++] = v;
}
