#define K 0x5a17c3e9u
static char small[2];
char *out = small;
int f(unsigned k) {
  if (k == K && out == small) return small[k];
  return 0;
}
