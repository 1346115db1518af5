struct flags { int a : 3; unsigned b : 9; _Bool c : 1; unsigned : 0; unsigned d : 20, e : 20; char after; };
struct __attribute__((packed)) wire { char tag; unsigned wide : 30; int low : 4; };
union overlay { struct { unsigned a : 20, b : 20; } s; unsigned long long all; unsigned nibble : 4; };
static struct flags f = { -2, 300, 5, .e = 77, 'x' };
static struct wire w;
static union overlay u;
int main(void) {
  check(f.a == -2 && f.b == 300 && f.c == 1 && f.e == 77 && f.after == 'x');
  check((f.a = 5) == -3 && f.b - 301 < 0);
  f.b = 6; f.b /= -2;
  check(f.b == 509 && ++f.b == 510 && f.c);
  w.wide = -1; w.low = 9;
  check(w.wide == 0x3fffffff && w.low == -7 && !w.tag && sizeof w == 6);
  u.s.b = 1; u.nibble = 19;
  check(u.all == (1ULL << 32 | 3));
  return 0;
}
