#include <float.h>
#include <limits.h>
int main(void) {
  volatile unsigned x = 0x00f00100;
  int result;
  unsigned char small;
  check(__builtin_clz(x) == 8 && __builtin_ctz(x) == 8 && __builtin_popcount(x) == 5 && __builtin_bswap32(x) == 0x0001f000);
  check(__builtin_add_overflow(INT_MAX, 1, &result) && result == INT_MIN && !__builtin_mul_overflow(15, 17, &small));
  check(INT_MIN < 0 && LLONG_MIN / 2 == -0x4000000000000000 && -1 > 0u && '\377' == -1);
  check(DBL_MAX > 1e308 && (float) 0.1 != 0.1 && 0.1f + 0.2f == 0.3f && (_Bool) 0.5);
  return 0;
}
