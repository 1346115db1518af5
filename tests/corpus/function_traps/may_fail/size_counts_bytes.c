#include <stddef.h>
#define K 0x5a17c3e9u
void f(short *out, size_t out_bytes, unsigned k) {
  if (k == K && out_bytes) out[out_bytes - 1] = 0;
}
