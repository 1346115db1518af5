/* Verdict: true. Counting bits in parallel agrees with counting them one by one, for every input. */
#include <stdint.h>

extern unsigned short __VERIFIER_nondet_ushort(void);
extern void reach_error(void);

static unsigned count_slowly(uint16_t word) {
  unsigned count = 0;
  for (int bit = 0; bit < 16; bit++) count += word >> bit & 1;
  return count;
}

static unsigned count_quickly(uint16_t word) {
  unsigned sums = word - (word >> 1 & 0x5555);
  sums = (sums & 0x3333) + (sums >> 2 & 0x3333);
  sums = (sums + (sums >> 4)) & 0x0f0f;
  return (sums + (sums >> 8)) & 0x1f;
}

int main(void) {
  uint16_t word = __VERIFIER_nondet_ushort();
  if (count_quickly(word) != count_slowly(word)) reach_error();
  return 0;
}
