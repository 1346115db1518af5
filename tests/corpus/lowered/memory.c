#include <string.h>
unsigned __VERIFIER_nondet_uint(void);
struct entry { short key; int value; };
int main(void) {
  unsigned n = __VERIFIER_nondet_uint() % 3 + 1, bits;
  int cells[5] = {1, 2, 3, 4, 5}, many[20];
  struct entry entries[3] = { {1, 10}, {2, 20}, {3, 30} };
  float one = 1;
  memmove(cells + 1, cells, n * sizeof *cells);
  check(cells[1] == 1 && cells[n] == n && cells[4] == 5);
  memset(entries, 0, n * sizeof *entries);
  check(!entries[n - 1].value && (n == 3 || entries[2].value == 30));
  memset(many, 0xff, sizeof many);
  memcpy(&bits, &one, sizeof bits);
  check(many[19] == -1 && bits == 0x3f800000);
  cells[0] = 0;
  memset(cells, 1, n);
  check(cells[0] == 0x010101 >> 8 * (3 - n));
  return 0;
}
