// defined-behaviour=true
#include <stdarg.h>
static int sum(int n, ...) {
  va_list list;
  int total;
  va_start(list, n);
  for (total = 0; n > 0; n--) total += va_arg(list, int);
  va_end(list);
  return total;
}
int main(void) { int a[2]; a[0] = 1; return sum(2, a[0], 3); }
