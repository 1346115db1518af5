#include <stddef.h>
#define K 0x5a17c3e9u
struct header { unsigned magic, sequence; };
int f(const void *data, size_t len) {
  const struct header *h = data;
  if (len < 4) return -1;
  return h->magic == K ? h->sequence & 1 : 0;
}
