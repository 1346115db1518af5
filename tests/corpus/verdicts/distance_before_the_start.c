// assertions=unknown
#include <assert.h>
int nondet_int(void);
int main(void) {
  char out[16], *next = out + 2;
  unsigned key = nondet_int();
  key = (key ^ key >> 16) * 0x45d9f3bu;
  key = (key ^ key >> 15) * 0x2c1b3c6du;
  char *match = next - ((key ^ key >> 16) == 0xe53c5bf6u ? 5 : 1);
  assert(match >= out);
  return 0;
}
