// defined-behaviour=false --function magic
#include <stdint.h>
#include <stdlib.h>
uint32_t magic(const uint8_t *bytes, size_t length) { return length < 4 ? 0 : *(const uint32_t *) bytes; }
