/* What the parts of the native runtime share. They are compiled as one unit, runtime.c. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MAX_INPUTS = 1 << 19, MAX_FRAMES = 32, MAX_SITES = 1 << 16, MAX_MARKS = 4096 };
enum kind { UNSIGNED, SIGNED, BOOLEAN, REAL, OTHER };
/* How a run ended. STOPPED is any end without failure; LIMIT is one of the runtime's own limits. */
enum ending { RUNNING, STOPPED, FAILED, UNDEFINED, CRASHED, STUBBED, LIMIT };
/* What can fail a run. The others are undefined behaviour, or no matter. */
enum fault {
  ERROR = 1, OVERFLOW = 2, DIVISION = 4, SHIFT = 8, MEMORY = 16, INDEX = 32, LOST = 64, UNFREED = 128, RACE = 256,
  ENDLESS = 512, OTHER_UNDEFINED = 1024,
  /* These end a search, but fail no run: a crash, and the end of the real stack. */
  CRASH = 2048, OUT_OF_STACK = 4096
};

struct input {
  uint64_t low, high;
  uint32_t site;
  uint8_t size, kind;
};

/* One run. It is shared with the parent process, which outlives a crash. */
struct run {
  enum ending ending;
  const char *stub;    /* the first bodyless function that it called */
  char note[300];      /* the undefined behaviour or limit that ended it */
  uint64_t steps, path; /* path is a hash of every block and every comparison's operands */
  uintptr_t frames[MAX_FRAMES];
  uint32_t frame_count, count, failing_call;
  uint32_t cycle;           /* 1 more than the number of inputs before those that repeat for ever */
  uint8_t has_finished;     /* whether this run or an earlier one has ended other than at an assumption */
  uint8_t has_aborted, has_survived; /* whether one has called abort, and whether one has finished or gone on and on */
  unsigned crash;           /* CRASH or OUT_OF_STACK, if the uninstrumented program may have crashed here */
  uint8_t marks[MAX_MARKS]; /* the assertions and assumptions that this run or an earlier one has passed */
  struct input inputs[MAX_INPUTS];
};

static struct run *run;
static int searching;      /* else replaying */
static int in_process;     /* whether the next run reuses this process */
static unsigned wanted;    /* the faults that fail a run */
static uint64_t step_limit;
static uintptr_t lowest_stack = UINTPTR_MAX;

static void end_run(enum ending ending, const char *note) __attribute__((noreturn));
static void next_searched(struct input *input);
static void next_replayed(struct input *input);
static void cover(uintptr_t block);
static void compared(uint64_t a, uint64_t b, int size);
static uint64_t scramble(uint64_t x);
int __asan_address_is_poisoned(const volatile void *);
static void *shared_memory(size_t size);
static void print_input(const char *before, const struct input *input, const char *after);
static void report(const struct run *what);
static int fork_worker(void);
static void await_worker(void);
