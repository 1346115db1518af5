#include <stdarg.h>
int f(int n, ...) {
  va_list a;
  va_start(a, n);
  int r = n > 0 ? *va_arg(a, int *) : 0;
  va_end(a);
  return r;
}
