/* What the parts of the native runtime share. They are compiled as one unit, runtime.c, which has the overview. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define LENGTH_OF(array) (sizeof(array) / sizeof *(array))
/* These two evaluate an argument twice. */
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

/* The capacities of one run. */
enum { MAX_INPUTS = 1 << 19, MAX_FRAMES = 32, MAX_SITES = 1 << 16, MAX_MARKS = 4096, MAX_NOTE = 300 };

/* A site is a place that reads inputs. The program's sites are numbered from 1, and these two are special. */
enum {
  SCHEDULER_SITE = 0,       /* where threads.c reads whether to switch threads */
  ANY_SITE = MAX_SITES - 1, /* in the plan of a test, a value for whichever site reads next */
};

/* The same as `InputKind` in source.py. */
enum kind { UNSIGNED, SIGNED, BOOLEAN, REAL, OTHER };

/* The same as `Ending` in execute.py. */
enum ending {
  RUNNING,
  STOPPED,   /* any end without a failure */
  FAILED,    /* at a fault that is wanted */
  UNDEFINED, /* at other undefined behaviour */
  CRASHED,
  STUBBED,   /* at a function without a body; a replay goes on there */
  LIMIT,     /* at a limit of the runtime's or of the sandbox */
};

/* The same as `Fault` in faults.py, which says what each means. */
enum fault {
  ERROR = 1 << 0,
  OVERFLOW = 1 << 1,
  DIVISION = 1 << 2,
  SHIFT = 1 << 3,
  MEMORY = 1 << 4,
  INDEX = 1 << 5,
  LOST = 1 << 6,
  UNFREED = 1 << 7,
  RACE = 1 << 8,
  ENDLESS = 1 << 9,
  OTHER_UNDEFINED = 1 << 10,
  /* These end a search, but fail no run: a crash, and the end of the real stack. */
  CRASH = 1 << 11,
  OUT_OF_STACK = 1 << 12,
};

struct input {
  uint64_t low, high; /* the bits of the value; they come first, so that they can be copied out as bytes */
  uint32_t site;
  uint8_t size;       /* in bytes */
  uint8_t kind;
};

/* To read the bits of a floating-point number. */
union bits { float as_float; double as_double; uint32_t u32; uint64_t u64; };

/* One run. It is shared with the parent process, which outlives a crash. */
struct run {
  enum ending ending;
  const char *stub;      /* the first bodyless function that it called */
  char note[MAX_NOTE];   /* the fault or limit that ended it */
  uint64_t steps;        /* its work: the basic blocks that it executed, and a charge for the runtime's own work */
  uint64_t path;         /* in a replay, a hash of every basic block and of every comparison's operands */
  uintptr_t frames[MAX_FRAMES]; /* in a replay, the calls from the failure outwards */
  uint32_t frame_count;
  uint32_t input_count;
  uint32_t failing_call; /* the value of __vj_call when the error function was called */
  uint32_t cycle;        /* 0, or 1 more than the number of inputs before those that repeat for ever */
  unsigned crash;        /* CRASH or OUT_OF_STACK, if the uninstrumented program may have crashed here */
  /* These four are not reset between the runs of a search, so they tell of all runs so far. */
  uint8_t has_finished;     /* whether one has returned from main, called exit, or lost its process */
  uint8_t has_aborted;      /* whether one has called abort */
  uint8_t has_run_long;     /* whether one has gone on until a limit, or for ever */
  uint8_t marks[MAX_MARKS]; /* the assertions and assumptions that one has passed */
  struct input inputs[MAX_INPUTS];
};

static struct run *run;
static int is_searching;   /* else it is replaying */
static int reuses_process; /* whether the next run takes place in this process too */
static unsigned wanted;    /* the faults that fail a run */
static uint64_t step_limit;
static uintptr_t lowest_stack = UINTPTR_MAX; /* how deep the run's stack has been */

/* hooks.c */
static void end_run(enum ending ending, const char *note) __attribute__((noreturn));
/* replay.c */
static void next_replayed(struct input *input);
/* search.c */
static void next_searched(struct input *input);
static void cover(uintptr_t block);
static void learn_from_comparison(uint64_t a, uint64_t b, int size);
/* runtime.c */
static void *shared_memory(size_t size);
static void print_input(const char *before, const struct input *input, const char *after);
static void report(const struct run *reported);
static int fork_worker(void);
static void await_worker(void);

/* From AddressSanitizer. */
int __asan_address_is_poisoned(const volatile void *);
void __asan_poison_memory_region(const volatile void *, size_t);
void __asan_unpoison_memory_region(const volatile void *, size_t);
const char *__asan_get_report_description(void);
int __asan_get_report_access_type(void);
/* From the linker and the C library: the bounds of all static variables, and the top of the stack. */
extern char __data_start[], _end[], *__libc_stack_end;

/* The finaliser of SplitMix64. Each bit of the result depends on every bit of `x`. */
static uint64_t scramble(uint64_t x) {
  x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9ull;
  x = (x ^ x >> 27) * 0x94d049bb133111ebull;
  return x ^ x >> 31;
}
