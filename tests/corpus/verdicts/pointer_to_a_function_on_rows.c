// assertions=true
#include <assert.h>
static int corner(int n, int m[n][n]) { return m[n - 1][n - 1]; }
int main(void) {
  int (*get)(int n, int m[n][n]) = corner, m[2][2] = {{1, 2}, {3, 4}};
  assert(get(2, m) == 4);
  return 0;
}
