/* A toolchain is trusted once a search with it has found the read behind the block, and a replay has confirmed
   it. On the way, the run needs an input, the C library's headers, formatted output and a thread. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* `gcc` may be a script that adds flags. The provers are told of none of them. */
enum small { ONLY };
struct padded { char first; int second; };
_Static_assert((char) -1 < 0, "char is unsigned, as with -funsigned-char");
_Static_assert(sizeof(enum small) == sizeof(int), "enumerations are short, as with -fshort-enums");
_Static_assert(sizeof(struct padded) == 8, "structs are packed, as with -fpack-struct");
_Static_assert(sizeof 1.0 == 8, "constants are floats, as with -fsingle-precision-constant");

static void *write_digit(void *text) {
  snprintf(text, 2, "%ld", strtol("7", 0, 10));
  return 0;
}

int probe(int choice) {
  pthread_t thread;
  char *text = calloc(2, 1);
  if (!text || !choice) return 0;
  pthread_create(&thread, 0, write_digit, text);
  pthread_join(thread, 0);
  return text[strlen(text) + 1];
}

int __VERIFIER_nondet_int(void);

int main(void) { return probe(__VERIFIER_nondet_int()); }
