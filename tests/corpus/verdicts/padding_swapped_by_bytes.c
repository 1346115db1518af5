// defined-behaviour=true
struct pair { char tag; short value; };
static void swap(char *a, char *b, int n) {
  for (int i = 0; i < n; i++) { char kept = a[i]; a[i] = b[i]; b[i] = kept; }
}
int main(void) {
  struct pair x, y;
  x.tag = 1; x.value = 2; y.tag = 3; y.value = 4;
  swap((char *) &x, (char *) &y, sizeof x);
  return x.value + y.tag;
}
