// assertions=unknown
#include <assert.h>
enum flags { READ = 1, TOP = 0x80000000 };
int main(int count, char **words) {
  unsigned long long word = 1ull << 40;
  if (count > 1) assert((word & ~READ) == word);
  return 0;
}
