#include <stdint.h>
int f(const uint32_t *bits, unsigned n) { return bits[n / 32] >> (n % 32) & 1; }
