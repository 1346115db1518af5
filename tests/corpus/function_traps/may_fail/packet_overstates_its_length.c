#include <stddef.h>
#define K 0x5a17c3e9u
struct packet { unsigned magic; unsigned short len; unsigned char data[]; };
int f(const void *buf, size_t len) {
  const struct packet *p = buf;
  if (len < sizeof *p || p->magic != K) return -1;
  return p->len ? p->data[p->len - 1] : 0;
}
