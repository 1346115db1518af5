#include <stdarg.h>
struct pair { int a; long long b; };
static long long taken(va_list list) { return va_arg(list, struct pair).b; }
static long long sum(int count, ...) {
  va_list list, again;
  va_start(list, count);
  va_copy(again, list);
  long long total = va_arg(again, int);
  total += va_arg(list, int);
  total += (int) va_arg(list, double);
  total += taken(list);
  va_end(list);
  return total;
}
int narrow();
int narrow(c, f) char c; float f; { return c + (int) f; }
static int *kept, noted;
static int through(int n) { kept = &n; *kept += 1; return n; }
int main(void) {
  char two = 2;
  int (*unknown)() = through;
  check(sum(3, two, 1.5f, (struct pair){ 0, 10 }) == 15);
  later(3);
  check(noted == 3);
  check(narrow(257, 2.0) == 3 && unknown(4) == 5);
  return 0;
}
void later(int n) { noted = n; }
