/* Models of GCC's built-in functions, and of what C leaves open. Only core C uses them. A model of a function on bits
   takes its argument in the low `width` bits of `x`, and has no loop. */
int __VERIFIER_nondet_choice(void);
/* For __builtin_constant_p, whose answer depends on the optimiser. */
int __vj_m_either(void) { return __VERIFIER_nondet_choice() != 0; }
/* For a function of which C fixes only whether the result is zero, such as signbit. */
int __vj_m_any_of_its_truth(int result) {
  if (!result) return 0;
  int any = __VERIFIER_nondet_choice();
  return any ? any : 1;
}
/* For a function of which C fixes only the sign of the result, such as strcmp. */
int __vj_m_any_of_its_sign(int result) {
  if (!result) return 0;
  int any = __VERIFIER_nondet_choice();
  return (result > 0 ? any > 0 : any < 0) ? any : result;
}
long __vj_m_expect(long value, long expected) { return value; }

/* It adds up neighbouring groups of 1, 2, 4, 8, 16 and 32 bits. */
int __vj_m_popcount(unsigned long long x, int width) {
  x = (x & 0x5555555555555555) + (x >> 1 & 0x5555555555555555);
  x = (x & 0x3333333333333333) + (x >> 2 & 0x3333333333333333);
  x = (x + (x >> 4)) & 0x0f0f0f0f0f0f0f0f;
  x += x >> 8;
  x += x >> 16;
  x += x >> 32;
  return (int) (x & 127);
}
int __vj_m_parity(unsigned long long x, int width) { return __vj_m_popcount(x, width) & 1; }
/* A binary search for the highest bit that is set. */
int __vj_m_clz(unsigned long long x, int width) {
  int zeros = width;
  if (x >> 32) { x >>= 32; zeros -= 32; }
  if (x >> 16) { x >>= 16; zeros -= 16; }
  if (x >> 8) { x >>= 8; zeros -= 8; }
  if (x >> 4) { x >>= 4; zeros -= 4; }
  if (x >> 2) { x >>= 2; zeros -= 2; }
  return x >> 1 ? zeros - 2 : x ? zeros - 1 : zeros;
}
/* `x & -x` is the lowest bit that is set. For 0 the result is -1, which makes that of ffs 0. */
int __vj_m_ctz(unsigned long long x, int width) { return 63 - __vj_m_clz(x & -x, 64); }
int __vj_m_ffs(unsigned long long x, int width) { return __vj_m_ctz(x, width) + 1; }
/* The bits after the sign that equal it. A negative number is first inverted within its width. */
int __vj_m_clrsb(unsigned long long x, int width) {
  return __vj_m_clz(x >> (width - 1) ? ~x << (64 - width) >> (64 - width) : x, width) - 1;
}
unsigned long long __vj_m_bswap(unsigned long long x, int width) {
  x = x << 32 | x >> 32;
  x = (x & 0x0000ffff0000ffff) << 16 | (x >> 16 & 0x0000ffff0000ffff);
  x = (x & 0x00ff00ff00ff00ff) << 8 | (x >> 8 & 0x00ff00ff00ff00ff);
  return x >> (64 - width);
}

/* It has no body, so no proof passes a call of it. */
void __more_than_32_exit_handlers(void);
static void (*__vj_m_handlers[32])(void);
static int __vj_m_handler_count;
void __vj_m_at_exit(void (*handler)(void)) {
  if (__vj_m_handler_count == 32) __more_than_32_exit_handlers();
  else __vj_m_handlers[__vj_m_handler_count++] = handler;
}
void __vj_m_run_exit_handlers(void) {
  while (__vj_m_handler_count) __vj_m_handlers[--__vj_m_handler_count]();
}
