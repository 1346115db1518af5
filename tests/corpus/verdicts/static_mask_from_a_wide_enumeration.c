// assertions=unknown
#include <assert.h>
enum flags { READ = 1, WRITE = 2, TOP = 0x80000000 };
static unsigned long long mask = ~(READ | WRITE);
int main(int count, char **words) {
  if (count > 1) assert(mask >> 40);
  return 0;
}
