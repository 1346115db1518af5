/* Runs a program on small seeded inputs, and writes the states that it sees at cut points as 64-bit numbers.

   First comes 1 if a run failed, and else 0. Then each row is the number of a cut point, its count of values, and the
   values. Work is counted in steps, which are visits of cut points and reads of inputs. So the runs do not depend on
   the machine, unless they are unusually slow.

   observe.py puts the calls of the functions observe_... into the program. */
#define _GNU_SOURCE
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
  MAX_CUTS = 1024,
  MAX_ROW_LENGTH = 256,
  MAX_WORDS = 1 << 19,
  MAX_BLOCKS = 64,
  /* No cut point gets more rows. The runs end when each has so many. */
  ROWS_PER_CUT = 700,
  /* If a cut point has fewer rows, a run that was too long is followed by one that may take more steps. */
  FEW_ROWS = 60,
  FIRST_STEP_LIMIT = 4000,
  STEP_LIMIT_GROWTH = 40,
  /* The steps of all runs together, where to start a run counts as RUN_COST steps. */
  MAX_WORK = 12000000,
  RUN_COST = 20000,
  /* The CPU time of one run, and that after which no further run starts. */
  MAX_MICROSECONDS = 300000,
  /* The byte with which GCC fills uninitialised variables. */
  UNSET = 0xfe,
  /* The exit code if the runs cannot be made. It is EX_SOFTWARE of sysexits.h. */
  BROKEN = 70
};

/* _InputKind in observe.py has the same numbers. */
enum kind { UNSIGNED, SIGNED, BOOLEAN, REAL, OTHER };

/* Each run is a process of its own. It shares this memory with the process that starts the runs. */
static struct {
  uint64_t random, work, step_limit, steps, words_used, reads_inputs, rows[MAX_CUTS];
  int64_t words[MAX_WORDS];
} *shared;

/* These belong to one run. */
static uint64_t run_seed, run_number, visits[MAX_CUTS];
static int64_t row[MAX_ROW_LENGTH];
static unsigned row_length, rows_due, block_count;
static struct { char *start, *end; } blocks[MAX_BLOCKS];

/* observe.py defines these. */
extern const int64_t observe_constants[];
extern const unsigned observe_constant_count, observe_cut_count;
/* The linker and glibc define the bounds of the global variables and the top of the stack. */
extern char _end[], __data_start[];
extern void *__libc_stack_end;

/* The mixing function of SplitMix64. */
static uint64_t scramble(uint64_t x) {
  x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9ull;
  x = (x ^ x >> 27) * 0x94d049bb133111ebull;
  return x ^ x >> 31;
}

/* A random number from 0 to limit - 1. */
static uint32_t below(uint32_t limit) {
  shared->random += 0x9e3779b97f4a7c15ull;
  return (scramble(shared->random) >> 32) * limit >> 32;
}

static void count_step(void) {
  if (++shared->steps > shared->step_limit) _exit(0);
}

void observe_stop(void) { _exit(0); }

void observe_error(void) {
  shared->words[0] = 1;
  _exit(0);
}

/* SMALL is listed twice, to be chosen twice as often. */
enum distribution {
  COIN, MOSTLY_TRUE, TINY, SMALL, SMALL_AGAIN, MEDIUM, AROUND_ZERO, LARGE, OFTEN_ZERO, CONSTANT, DISTRIBUTIONS
};

/* A number that decides how an input is drawn. In most runs it is fixed for each site, so that the condition of a loop
   can stay true for long. In some runs all sites have the same one, and in some it changes at each read. */
static uint32_t style_of(unsigned site) {
  if (run_seed % 8 == 1 || run_number == 2) return below(UINT32_MAX);
  if (run_seed % 4 == 0) return scramble(run_seed) >> 32;
  return scramble(run_seed + site) >> 32;
}

static int64_t draw(enum distribution distribution) {
  switch (distribution) {
  case COIN: return below(2);
  case MOSTLY_TRUE: return below(12) != 0;
  case TINY: return below(6);
  case SMALL: case SMALL_AGAIN: return below(16);
  case MEDIUM: return below(60);
  case AROUND_ZERO: return (int)below(41) - 20;
  case LARGE: return below(3) ? below(1000) : -(int64_t)below(1000);
  case OFTEN_ZERO: return below(2) ? 0 : below(30);
  /* One of the program's constants, or a neighbour of it. */
  default: return observe_constants[below(observe_constant_count)] + (below(2) ? 0 : (int)below(3) - 1);
  }
}

void observe_input(void *to, unsigned size, enum kind kind, unsigned site) {
  uint32_t style = style_of(site);
  enum distribution distribution = style % DISTRIBUTIONS;
  uint32_t denominator = 1 + style / DISTRIBUTIONS % 8;
  count_step();
  shared->reads_inputs = 1;
  int64_t value = draw(distribution);
  if (kind == UNSIGNED && value < 0) value = -value;
  if (kind == BOOLEAN) value &= 1;
  memset(to, 0, size);
  if (kind == REAL && size == sizeof(float)) *(float *)to = (int32_t)value / (float)denominator;
  else if (kind == REAL && size == sizeof(double)) *(double *)to = (int32_t)value / (double)denominator;
  else if (kind != REAL && kind != OTHER) memcpy(to, &value, size < sizeof value ? size : sizeof value);
}

/* Whether to record a row now. It is the condition of a loop, and so has a visit recorded `times` times.
   The first visits of a run are all recorded, and later ones ever more rarely. */
int observe_due(unsigned cut, unsigned times) {
  if (rows_due) return --rows_due;
  count_step();
  uint32_t visit = ++visits[cut];
  uint32_t always_recorded = run_number == 0 ? 12 : 3;
  if (shared->rows[cut] >= ROWS_PER_CUT) return 0;
  if (visit > always_recorded && below(visit) >= always_recorded) return 0;
  rows_due = times;
  return rows_due;
}

void observe_put(long long value) { row[row_length++ % MAX_ROW_LENGTH] = value; }

/* A value for an arbitrary index. Ranges of indices tend to end at a scalar, so it is drawn beside, below or above one
   of the first `scalar_count` values of the row. */
int observe_index(unsigned scalar_count) {
  int64_t scalar = scalar_count ? row[below(scalar_count)] : 8;
  if (scalar < 0 || scalar > 1 << 24 || below(8) == 0) return below(4);
  if (below(2)) return scalar + below(3) - 1;
  if (below(2)) return below(scalar + 1);
  return scalar + below(scalar + 2);
}

void observe_row(unsigned cut) {
  if (shared->words_used + row_length + 2 < MAX_WORDS && row_length <= MAX_ROW_LENGTH) {
    int64_t *to = shared->words + shared->words_used;
    to[0] = cut;
    to[1] = row_length;
    memcpy(to + 2, row, row_length * sizeof *row);
    shared->words_used += row_length + 2;
    shared->rows[cut]++;
  }
  row_length = 0;
}

/* A run that wants a huge block just ends. */
void *observe_malloc(size_t size) {
  char *block = size < 1 << 28 ? malloc(size + 1) : 0;
  if (!block) _exit(0);
  memset(block, UNSET, size);
  if (block_count < MAX_BLOCKS) {
    blocks[block_count].start = block;
    blocks[block_count].end = block + size;
    block_count++;
  }
  return block;
}

void *observe_calloc(size_t count, size_t size) { return memset(observe_malloc(count * size), 0, count * size); }

/* A block stays, so that to record its cells cannot crash. */
void observe_free(void *block) {}

/* Exact for the first blocks from malloc. For the stack and for global variables, whether reading would not crash. */
int observe_readable(char *pointer, long long index, long long size) {
  if (index < 0 || index > 1 << 26) return 0;
  char *start = pointer + index * size, *end = start + size;
  for (unsigned i = 0; i < block_count; i++)
    if (blocks[i].start <= pointer && pointer <= blocks[i].end) return pointer <= start && end <= blocks[i].end;
  if (pointer >= __data_start && pointer < _end) return pointer <= start && end <= _end;
  return pointer > (char *)&start && pointer <= start && start < end && end <= (char *)__libc_stack_end;
}

static int lacks_rows(unsigned enough) {
  for (unsigned cut = 0; cut < observe_cut_count; cut++)
    if (shared->rows[cut] < enough) return 1;
  return 0;
}

static int wants_another_run(long microseconds) {
  int has_failed = shared->words[0];
  return shared->work < MAX_WORK && !has_failed && lacks_rows(ROWS_PER_CUT) && microseconds < MAX_MICROSECONDS;
}

/* Gives the CPU time of the run in microseconds. */
static long wait_for(pid_t run) {
  struct rusage used;
  wait4(run, 0, 0, &used);
  return used.ru_utime.tv_usec + used.ru_stime.tv_usec + 1000000 * (used.ru_utime.tv_sec + used.ru_stime.tv_sec);
}

static void write_rows(void) {
  char *next = (char *)shared->words, *end = (char *)(shared->words + shared->words_used);
  while (next < end) {
    ssize_t written = write(1, next, end - next);
    if (written <= 0) _exit(BROKEN);
    next += written;
  }
}

/* It runs before main, and returns only in a child process, which goes on to run the program once. */
__attribute__((constructor(101))) static void take_over(void) {
  shared = mmap(0, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (shared == MAP_FAILED) _exit(BROKEN);
  shared->random = scramble(strtoull(getenv("VERIJURY_SEED"), 0, 10));
  shared->words_used = 1;
  shared->step_limit = FIRST_STEP_LIMIT;
  for (long microseconds = 0; wants_another_run(microseconds); run_number++) {
    run_seed = below(UINT32_MAX);
    shared->steps = 0;
    pid_t run = fork();
    if (run < 0) _exit(BROKEN);
    if (run == 0) {
      /* What the program prints must not get among the rows. */
      dup2(0, 1);
      dup2(0, 2);
      setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value = {0, MAX_MICROSECONDS}}, 0);
      return;
    }
    microseconds += wait_for(run);
    shared->work += shared->steps + RUN_COST;
    int was_too_long = shared->steps > shared->step_limit;
    /* A program without inputs has only one run. */
    if (!shared->reads_inputs && !was_too_long) break;
    int needs_longer_runs = was_too_long && (lacks_rows(FEW_ROWS) || !shared->reads_inputs);
    shared->step_limit = needs_longer_runs ? shared->step_limit * STEP_LIMIT_GROWTH : FIRST_STEP_LIMIT;
  }
  write_rows();
  _exit(0);
}
