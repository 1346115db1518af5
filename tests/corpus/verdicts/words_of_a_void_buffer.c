// defined-behaviour=false --function hash
#include <stddef.h>
#include <stdint.h>
uint32_t hash(const void *key, size_t len) {
  const uint32_t *words = key;
  return len >= 4 ? words[0] : 0;
}
