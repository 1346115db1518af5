// defined-behaviour=true --function magic
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
uint32_t magic(const uint8_t *bytes, size_t length) {
  uint32_t word = 0;
  if (length >= 5) memcpy(&word, bytes + 1, sizeof word);
  return word;
}
