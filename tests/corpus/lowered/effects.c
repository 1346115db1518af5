static int calls;
static int next(void) { return ++calls; }
struct node { struct node *next; int cells[2]; };
static struct node made(void) { return (struct node){ 0, {7, 8} }; }
int main(void) {
  int a[3] = {1, 0, 0}, i = 0, n;
  char c = 127;
  _Bool b = 0;
  a[i++] += 2;
  check(a[0] == 3 && i == 1);
  check((0 && next()) == 0 && (1 || next()) && calls == 0);
  n = next() ?: 9;
  check(n == 1 && (n ? next() : next() + 5) == 2);
  check((i ?: 7) == 1 && (a[1] ?: 7) == 7);
  n = ({ int n = 4; n * n; });
  check(n == 16 && made().cells[1] == 8);
  c++; b--;
  check(c == -128 && b == 1);
  a[0] = 0;
  n = (a[a[0]] = 2);
  check(n == 2);
  if (__builtin_expect(n == 2, next())) check(calls == 3);
  return 0;
}
