#include <stddef.h>
struct mixed { char c; long long wide; short s; };
struct __attribute__((aligned(16))) roomy { char c; _Alignas(8) int i; };
#pragma pack(2)
struct tight { char c; int i; };
#pragma pack()
enum unsigned_one { A, B };
typedef unsigned byte __attribute__((mode(QI)));
static struct mixed m[2];
static struct roomy r[2];
static struct tight t;
int main(void) {
  enum unsigned_one e = -1;
  byte b = -1;
  check((char *) &m[1].s - (char *) m == sizeof m[0] + offsetof(struct mixed, s));
  check((char *) &r[1].i - (char *) r == 24 && (char *) &t.i - (char *) &t == 2);
  check((size_t) &((struct mixed *) 0)->wide == sizeof(long));
  check(e >= 2 && b == 255 && sizeof(b + b) == 4 && _Generic(b + 1L, long: 1, default: 0));
  return 0;
}
