/* Models of library functions, in C that needs no preprocessing. They follow the C locale and the GNU C library.
   A model is named __vj_m_ and the function's name. texts.py reads this file with patterns, so the head of a model
   must be on one line, and a comment must have whole lines to itself. */

/* A failed assertion, the end of the program, and a false assumption. */
void __vj_m_fail(void) { __assert_fail("", "", 0, ""); }
void __vj_m_halt(void) { abort(); }
void __vj_m_cut(void) { __VERIFIER_assume(0); }
/* Gives the index, or fails by an index out of bounds unless it is below `count`. Every verifier checks that. */
long long __vj_m_within(long long index, unsigned long long count) {
  char bounds[1] = {0};
  return index + bounds[index < 0 || (unsigned long long) index >= count];
}
/* Fails if a copy that has got to offset `i` has run into its other region. */
void __vj_m_apart(const char *to, const char *from, unsigned long i) { __vj_m_within(to + i == from || from + i == to, 1); }
/* Reads a text to its end, as a function that prints it does. */
const char *__vj_m_text(const char *s) { __vj_m_strlen(s); return s; }
/* A harness passes its blocks through these three, to which core C and the native build give a meaning.
   A block may lie at any address, or is no leak as it lies within an argument, or is no leak as it is an argument. */
void *__vj_m_anywhere(void *block) { return block; }
void *__vj_m_keep_inner(void *block) { return block; }
void *__vj_m_keep(void *block) {
  static void *kept[256];
  static unsigned char count;
  return kept[count++] = block;
}
/* The primitives of a harness. Symbolic execution gives each a meaning for every length, and runs none of these bodies.
   `bound` limits a length for the other provers. A native run gets a much larger bound from `longest`. */
unsigned long __vj_m_longest(unsigned long most) { return most; }
void __vj_m_bound(unsigned long long length, unsigned long most) { if (length > __vj_m_longest(most)) __vj_m_cut(); }
/* These three say that `count` elements have any values, and give the number that the harness is to read as inputs.
   Memory that the harness has just made is arbitrary for a prover as it is, so `any` needs only the first few. */
unsigned long __vj_m_any(const volatile void *start, unsigned long count, unsigned long size, unsigned long most) {
  return count < __vj_m_longest(most) ? count : __vj_m_longest(most);
}
unsigned long __vj_m_any_text(const volatile void *start, unsigned long count, unsigned long size) { return count; }
unsigned long __vj_m_overwrite(const volatile void *start, unsigned long count, unsigned long size) { return count; }
/* The bytes up to the end of the object. C cannot tell that number, so here a stub writes none of them. */
unsigned long __vj_m_room(const volatile void *start) { return 0; }
/* It shows a value to the search for a precondition. */
void __vj_m_observe(long long value) { }
/* An allocation that fails if told to. 12 is ENOMEM. */
void *__vj_m_try_malloc(_Bool fails, unsigned long size) { return fails ? (__vj_m_errno = 12, (void *) 0) : malloc(size); }
void *__vj_m_try_calloc(_Bool fails, unsigned long n, unsigned long size) { return fails ? (__vj_m_errno = 12, (void *) 0) : calloc(n, size); }
void *__vj_m_try_realloc(_Bool fails, void *old, unsigned long size) {
  if (old && !size) { free(old); return 0; }
  return fails ? (__vj_m_errno = 12, (void *) 0) : realloc(old, size);
}
/* For a call through a pointer or from another model, which then reads the input here. */
void *__vj_m_malloc(unsigned long size) { return __vj_m_try_malloc(__VERIFIER_nondet_failing_malloc(), size); }
void *__vj_m_calloc(unsigned long n, unsigned long size) {
  return __vj_m_try_calloc(__VERIFIER_nondet_failing_calloc(), n, size);
}
void *__vj_m_realloc(void *old, unsigned long size) {
  return __vj_m_try_realloc(__VERIFIER_nondet_failing_realloc(), old, size);
}
int *__vj_m___errno_location(void) { return &__vj_m_errno; }
int __vj_m_abs(int x) { return x < 0 ? -x : x; }
long __vj_m_labs(long x) { return x < 0 ? -x : x; }
long long __vj_m_llabs(long long x) { return x < 0 ? -x : x; }
unsigned short __vj_m_htons(unsigned short x) { return (unsigned short) ((unsigned) x << 8 | x >> 8); }
unsigned short __vj_m_ntohs(unsigned short x) { return __vj_m_htons(x); }
unsigned __vj_m_htonl(unsigned x) { return x << 24 | (x & 0xff00) << 8 | (x >> 8 & 0xff00) | x >> 24; }
unsigned __vj_m_ntohl(unsigned x) { return __vj_m_htonl(x); }

unsigned long __vj_m_strlen(const char *s) { unsigned long n = 0; while (s[n]) n++; return n; }
unsigned long __vj_m_strnlen(const char *s, unsigned long most) {
  unsigned long n = 0;
  while (n < most && s[n]) n++;
  return n;
}
char *__vj_m_strcpy(char *to, const char *from) {
  for (unsigned long i = 0;; i++) { char c = from[i]; to[i] = c; __vj_m_apart(to, from, i); if (!c) return to; }
}
char *__vj_m_strncpy(char *to, const char *from, unsigned long n) {
  char c = 1;
  for (unsigned long i = 0; i < n; i++) { if (c) { c = from[i]; __vj_m_apart(to, from, i); } to[i] = c; }
  return to;
}
char *__vj_m_strcat(char *to, const char *from) {
  unsigned long end = __vj_m_strlen(to);
  __vj_m_strcpy(to + end, from);
  return to;
}
char *__vj_m_strncat(char *to, const char *from, unsigned long n) {
  unsigned long end = __vj_m_strlen(to), i = 0;
  for (; i < n && from[i]; i++) { to[end + i] = from[i]; __vj_m_apart(to + end, from, i); }
  to[end + i] = 0;
  return to;
}
char *__vj_m_strndup(const char *s, unsigned long most) {
  unsigned long n = __vj_m_strnlen(s, most);
  char *copy = __vj_m_malloc(n + 1);
  if (!copy) return copy;
  for (unsigned long i = 0; i < n; i++) copy[i] = s[i];
  copy[n] = 0;
  return copy;
}
char *__vj_m_strdup(const char *s) { return __vj_m_strndup(s, -1); }
int __vj_m_strncmp(const char *a, const char *b, unsigned long n) {
  for (unsigned long i = 0; i < n; i++)
    if (a[i] != b[i] || !a[i]) return (unsigned char) a[i] - (unsigned char) b[i];
  return 0;
}
int __vj_m_strcmp(const char *a, const char *b) { return __vj_m_strncmp(a, b, -1); }
int __vj_m_strncasecmp(const char *a, const char *b, unsigned long n) {
  for (unsigned long i = 0; i < n; i++) {
    int x = __vj_m_tolower((unsigned char) a[i]), y = __vj_m_tolower((unsigned char) b[i]);
    if (x != y || !x) return x - y;
  }
  return 0;
}
int __vj_m_strcasecmp(const char *a, const char *b) { return __vj_m_strncasecmp(a, b, -1); }
/* It does not stop at the first difference, as both regions must have all `n` bytes. */
int __vj_m_memcmp(const void *a, const void *b, unsigned long n) {
  const unsigned char *x = a, *y = b;
  int first = 0;
  for (unsigned long i = 0; i < n; i++) { int difference = x[i] - y[i]; if (!first) first = difference; }
  return first;
}
void *__vj_m_memchr(const void *s, int c, unsigned long n) {
  for (unsigned long i = 0; i < n; i++) if (((const char *) s)[i] == (char) c) return (char *) s + i;
  return 0;
}
char *__vj_m_strchr(const char *s, int c) {
  for (unsigned long i = 0;; i++) { if (s[i] == (char) c) return (char *) s + i; if (!s[i]) return 0; }
}
char *__vj_m_strrchr(const char *s, int c) {
  char *last = 0;
  for (unsigned long i = 0;; i++) { if (s[i] == (char) c) last = (char *) s + i; if (!s[i]) return last; }
}
char *__vj_m_strstr(const char *s, const char *part) {
  unsigned long n = __vj_m_strlen(part);
  for (unsigned long i = 0;; i++) { if (!__vj_m_strncmp(s + i, part, n)) return (char *) s + i; if (!s[i]) return 0; }
}
unsigned long __vj_m_strspn(const char *s, const char *set) {
  unsigned long n = 0;
  while (s[n] && __vj_m_strchr(set, s[n])) n++;
  return n;
}
unsigned long __vj_m_strcspn(const char *s, const char *set) {
  unsigned long n = 0;
  while (!__vj_m_strchr(set, s[n])) n++;
  return n;
}
char *__vj_m_strpbrk(const char *s, const char *set) {
  unsigned long n = __vj_m_strcspn(s, set);
  return s[n] ? (char *) s + n : (char *) 0;
}
/* A number that is out of range gives the nearest limit. 922337203685477580 is a tenth of the largest. */
long long __vj_m_atoll(const char *s) {
  unsigned long i = 0;
  unsigned long long value = 0, most = 0x7fffffffffffffff;
  while (__vj_m_isspace(s[i])) i++;
  int negative = s[i] == '-';
  if (negative || s[i] == '+') i++;
  for (most += negative; __vj_m_isdigit(s[i]); i++) {
    value = value > 922337203685477580 ? most : 10 * value + (unsigned) (s[i] - '0');
    if (value > most) value = most;
  }
  return (long long) (negative ? -value : value);
}
long __vj_m_atol(const char *s) {
  long long value = __vj_m_atoll(s), most = (long) (-1UL >> 1);
  return (long) (value > most ? most : value < -most - 1 ? -most - 1 : value);
}
int __vj_m_atoi(const char *s) { return (int) __vj_m_atol(s); }

/* glibc looks a character up in a table for -128 to 255, and gives the `bit` of the class in that table. */
int __vj_m_class(int c, int holds, int bit) { __vj_m_within(c + 128LL, 384); return holds ? bit : 0; }
int __vj_m_isupper(int c) { return __vj_m_class(c, c >= 'A' && c <= 'Z', 256); }
int __vj_m_islower(int c) { return __vj_m_class(c, c >= 'a' && c <= 'z', 512); }
int __vj_m_isalpha(int c) { return __vj_m_class(c, (c | 32) >= 'a' && (c | 32) <= 'z', 1024); }
int __vj_m_isdigit(int c) { return __vj_m_class(c, c >= '0' && c <= '9', 2048); }
int __vj_m_isxdigit(int c) { return __vj_m_class(c, __vj_m_isdigit(c) || ((c | 32) >= 'a' && (c | 32) <= 'f'), 4096); }
int __vj_m_isspace(int c) { return __vj_m_class(c, c == ' ' || (c >= 9 && c <= 13), 8192); }
int __vj_m_isprint(int c) { return __vj_m_class(c, c >= 32 && c < 127, 16384); }
int __vj_m_isgraph(int c) { return __vj_m_class(c, c > 32 && c < 127, 32768); }
int __vj_m_isblank(int c) { return __vj_m_class(c, c == ' ' || c == 9, 1); }
int __vj_m_iscntrl(int c) { return __vj_m_class(c, (c >= 0 && c < 32) || c == 127, 2); }
int __vj_m_isalnum(int c) { return __vj_m_class(c, __vj_m_isalpha(c) || __vj_m_isdigit(c), 8); }
int __vj_m_ispunct(int c) { return __vj_m_class(c, __vj_m_isgraph(c) && !__vj_m_isalnum(c), 4); }
/* glibc's tables map a negative character other than EOF to its unsigned value. */
int __vj_m_tolower(int c) { return c >= 'A' && c <= 'Z' ? c + 32 : c >= -128 && c < -1 ? c + 256 : c; }
int __vj_m_toupper(int c) { return c >= 'a' && c <= 'z' ? c - 32 : c >= -128 && c < -1 ? c + 256 : c; }
