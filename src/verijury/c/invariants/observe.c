/* Runs a program on small seeded inputs, and writes the states that it sees at cuts as 64-bit numbers.

   First comes 1 if a run failed. Then each row is a cut's number, its count of values, and the values. Work is counted
   in visits and inputs, so the runs do not depend on the machine, unless they are unusually slow. */
#define _GNU_SOURCE
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CUTS = 1024, ROWS = 700, WORDS = 1 << 19, BLOCKS = 64 };
/* What GCC fills uninitialised variables with. */
enum { UNSET = 0xfe };
enum kind { UNSIGNED, SIGNED, BOOLEAN, REAL, OTHER };
enum { RUN_COST = 20000, WORK = 12000000, SHORT_RUN = 4000, MICROSECONDS = 300000 };

static struct {
  uint64_t random, work, limit, steps, used, reads_inputs, rows[CUTS];
  int64_t words[WORDS];
} *all;
static uint64_t temper, run_number, visits[CUTS];
static int64_t row[256];
static unsigned row_length, repeats, block_count;
static struct { char *start, *end; } blocks[BLOCKS];
extern const int64_t observe_constants[];
extern const unsigned observe_constant_count, observe_cut_count;
extern char _end[], __data_start[];
extern void *__libc_stack_end;

static uint64_t scramble(uint64_t x) {
  x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9ull;
  x = (x ^ x >> 27) * 0x94d049bb133111ebull;
  return x ^ x >> 31;
}

static uint32_t below(uint32_t limit) { return (scramble(all->random += 0x9e3779b97f4a7c15ull) >> 32) * limit >> 32; }
static void step(void) { if (++all->steps > all->limit) _exit(0); }

void observe_stop(void) { _exit(0); }
void observe_error(void) { all->words[0] = 1, _exit(0); }

void observe_input(void *to, unsigned size, enum kind kind, unsigned site) {
  uint32_t mood = temper % 8 == 1 || run_number == 2 ? below(UINT32_MAX) : scramble(temper + (temper % 4 ? site : 0)) >> 32;
  int64_t value;
  step();
  all->reads_inputs = 1;
  switch (mood % 10) {
  case 0: value = below(2); break;
  case 1: value = below(12) != 0; break;
  case 2: value = below(6); break;
  case 3: case 4: value = below(16); break;
  case 5: value = below(60); break;
  case 6: value = (int)below(41) - 20; break;
  case 7: value = below(3) ? below(1000) : -(int64_t)below(1000); break;
  case 8: value = below(2) ? 0 : below(30); break;
  default: value = observe_constants[below(observe_constant_count)] + (below(2) ? 0 : (int)below(3) - 1);
  }
  if (kind == UNSIGNED && value < 0) value = -value;
  if (kind == BOOLEAN) value = mood % 10 == 1 ? value : value & 1;
  memset(to, 0, size);
  if (kind == REAL && size == 4) *(float *)to = (int32_t)value / (float)(1 + mood / 10 % 8);
  else if (kind == REAL && size == 8) *(double *)to = (int32_t)value / (double)(1 + mood / 10 % 8);
  else if (kind < REAL) memcpy(to, &value, size < 8 ? size : 8);
}

/* Whether to record a row now. Early visits are all recorded and later ones ever more rarely, each `times` times. */
int observe_due(unsigned cut, unsigned times) {
  if (repeats) return --repeats;
  step();
  uint32_t visit = ++visits[cut], density = run_number ? 3 : 12;
  if (all->rows[cut] >= ROWS || (visit > density && below(visit) >= density)) return 0;
  return repeats = times;
}

void observe_put(long long value) { row[row_length++ % 256] = value; }

/* An index near one of the first `count` values of the row, or below it. */
int observe_index(unsigned count) {
  int64_t near = count ? row[below(count)] : 8;
  if (near < 0 || near > 1 << 24 || !below(8)) return below(4);
  return below(2) ? near + below(3) - 1 : below(2) ? below(near + 1) : near + below(near + 2);
}

void observe_row(unsigned cut) {
  if (all->used + row_length + 2 < WORDS && row_length <= 256) {
    int64_t *to = all->words + all->used;
    to[0] = cut, to[1] = row_length;
    memcpy(to + 2, row, row_length * sizeof *row);
    all->used += row_length + 2;
    all->rows[cut]++;
  }
  row_length = 0;
}

void *observe_malloc(size_t size) {
  char *block = size < 1 << 28 ? malloc(size + 1) : 0;
  if (!block) _exit(0);
  memset(block, UNSET, size);
  if (block_count < BLOCKS) blocks[block_count].start = block, blocks[block_count++].end = block + size;
  return block;
}
void *observe_calloc(size_t count, size_t size) { return memset(observe_malloc(count * size), 0, count * size); }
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

static int is_hungry(unsigned enough) {
  for (unsigned cut = 0; cut < observe_cut_count; cut++) if (all->rows[cut] < enough) return 1;
  return 0;
}

/* Returns only in a worker, which goes on to run the program once. */
__attribute__((constructor(101))) static void take_over(void) {
  all = mmap(0, sizeof *all, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (all == MAP_FAILED) _exit(70);
  all->random = scramble(strtoull(getenv("VERIJURY_SEED"), 0, 10));
  all->used = 1;
  all->limit = SHORT_RUN;
  for (long spent = 0; all->work < WORK && !all->words[0] && is_hungry(ROWS) && spent < MICROSECONDS; run_number++) {
    temper = below(UINT32_MAX);
    all->steps = 0;
    pid_t worker = fork();
    if (worker < 0) _exit(70);
    if (!worker) {
      dup2(0, 1), dup2(0, 2);
      setitimer(ITIMER_VIRTUAL, &(struct itimerval){{0, 0}, {0, 300000}}, 0);
      return;
    }
    struct rusage used;
    wait4(worker, 0, 0, &used);
    spent += used.ru_utime.tv_usec + used.ru_stime.tv_usec + 1000000 * (used.ru_utime.tv_sec + used.ru_stime.tv_sec);
    all->work += all->steps + RUN_COST;
    int was_cut_short = all->steps > all->limit;
    if (!all->reads_inputs && !was_cut_short) break;
    all->limit = was_cut_short && (is_hungry(60) || !all->reads_inputs) ? all->limit * 40 : SHORT_RUN;
  }
  for (char *at = (char *)all->words, *end = at + all->used * 8; at < end;) {
    ssize_t written = write(1, at, end - at);
    if (written <= 0) _exit(70);
    at += written;
  }
  _exit(0);
}
