#include <stddef.h>
float f(size_t n, size_t m, float a[n][m]) { return n && m ? a[n - 1][m - 1] : 0; }
