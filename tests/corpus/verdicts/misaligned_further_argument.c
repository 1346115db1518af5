// defined-behaviour=false
#include <stdarg.h>
static int first(int count, ...) {
  va_list list;
  va_start(list, count);
  int *values = va_arg(list, int *);
  va_end(list);
  return *values;
}
int main(void) {
  _Alignas(8) char bytes[16] = {0};
  return first(1, bytes + 1);
}
