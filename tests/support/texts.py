"""Inputs that tests of both tiers use."""

from support import HEAD

#: CoVeriTeam statements that bind `t`, `f`, `u` and `o` to true, false, unknown and a timeout.
ANSWERS = "".join(
    f'{n} = ArtifactFactory.create(Verdict, "{v}");'
    for n, v in zip("tfuo", ["true", "FALSE", "unknown", "TIMEOUT"], strict=True)
)
#: A C program with most of the constructs that are counted as features.
RICH = """
typedef struct node { int v; struct node *next; unsigned b:1; } node_t, *link;
typedef unsigned long word;
int g, h[100], m[3][4]; double d = 1.5; char *name; int (*fp)(int); link head; word w; void *vp;
static union { int a; float b; } u;
void *malloc(unsigned long); int pthread_create();
int odd(int); int even(int n) { return n ? odd(n - 1) : 1; } int odd(int n) { return n ? even(n - 1) : 0; }
void check(int c, const char *s[], node_t n) { if (!c) reach_error(); }
void *run(void *a) { return 0; }
int main(void) {
  int n = __VERIFIER_nondet_int(), i, *p = &i, a[n]; float f; node_t x; word t;
  pthread_create(&t, 0, run, 0);
  for (int j = 0; j < 1000; j++) { for (i = 0; i < n; i++) a[i] = i * n + 2 * j; }
  while (head) head = head->next;
  do { g++; } while (0);
  do g--; while (__VERIFIER_nondet_int());
 again: if (g < 3) { g += (int)d * 2; goto again; }
  *p = g & 3; f = d / 2; fp = even; name = malloc(sizeof(int)); w = (word) vp; u.a = h[1] + m[1][2] + fp(2);
  check(even(n), 0, x); return 0;
}"""
#: A C program that takes long to read.
LONG = HEAD + "int main(void) { int x = 0; " + "x ^= x; " * 20_000 + "}"
#: The rules of a verifier's TOML description.
RULES = "[true]\noutput = '^SAFE$'\n[false]\noutput = '^UNSAFE$'\n"
#: A shell command. It starts a child that leaves its session and its parent, and ignores the polite signals.
ESCAPE = "(trap '' TERM HUP INT; setsid sh -c 'sleep 600; :' &) "
