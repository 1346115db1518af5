/* Data races: two accesses to a byte, one of them a write, that no synchronisation orders.

   ThreadSanitizer's hooks report the accesses, and threads.c the synchronisation. Vector clocks tell the order. Only
   the last accesses to a limited number of bytes are remembered, and to drop one can only hide a race. */

/* MAX_THREADS is the same as __VJ_MAX_THREADS in threads.c. */
enum { MAX_THREADS = 128, MAX_LOCKS = 256, CELLS = 1 << 14 };

/* For each thread, how many of its releases are known to have happened before. */
typedef uint32_t vector_clock[MAX_THREADS];
/* `time` is the number that the thread's next release had. It is 0 for no access. */
struct access { uint32_t time, thread; };
/* Of one byte: the last write, the last read, and the last read before that by another thread. */
struct cell { const char *address; struct access write, read, other_read; };
/* Whatever threads synchronise on: a mutex, a thread that starts or ends, or the atomic sections. */
struct lock { const void *name; vector_clock clock; };

static struct history {
  vector_clock threads[MAX_THREADS];
  struct lock locks[MAX_LOCKS];
  struct cell cells[CELLS];
} *history;

/* It is made on first use, and so in the worker. A program with threads has a new worker for each run. */
static struct history *get_history(void) {
  if (!history) history = shared_memory(sizeof *history);
  return history;
}

static struct lock *lock_named(const void *name) {
  struct lock *locks = get_history()->locks;
  for (unsigned i = 0; i < MAX_LOCKS; i++) {
    if (!locks[i].name) locks[i].name = name;
    if (locks[i].name == name) return &locks[i];
  }
  end_run(LIMIT, "too many locks");
}

static void join_clocks(vector_clock into, const vector_clock other) {
  for (int thread = 0; thread < MAX_THREADS; thread++) into[thread] = MAX(into[thread], other[thread]);
}

static void acquire(int thread, const void *name) {
  if (!(wanted & RACE)) return;
  struct lock *lock = lock_named(name);
  join_clocks(history->threads[thread], lock->clock);
}

static void release(int thread, const void *name) {
  if (!(wanted & RACE)) return;
  struct lock *lock = lock_named(name);
  history->threads[thread][thread]++;
  join_clocks(lock->clock, history->threads[thread]);
}

#define __VJ_ACQUIRE(name) acquire(__vj_current, name)
#define __VJ_RELEASE(name) release(__vj_current, name)
#include "threads.c"

/* It takes the place of another byte's cell, if need be. Neighbouring bytes keep neighbouring cells. */
static struct cell *cell_of(const char *address) {
  enum { GROUP = 16 };
  uintptr_t group = (uintptr_t)address / GROUP;
  uintptr_t within_group = (uintptr_t)address % GROUP;
  struct cell *cell = &history->cells[scramble(group) % (CELLS / GROUP) * GROUP + within_group];
  if (cell->address != address) *cell = (struct cell){.address = address};
  return cell;
}

/* Whether nothing orders an earlier access before what the current thread does now. */
static int is_unordered(struct access earlier) {
  return earlier.thread != __vj_current && earlier.time > history->threads[__vj_current][earlier.thread];
}

static struct access current_access(void) {
  uint32_t releases = get_history()->threads[__vj_current][__vj_current];
  return (struct access){.time = releases + 1, .thread = __vj_current};
}

static void check_read(const char *address, size_t size) {
  if (__vj_thread_count == 1) return;
  struct access now = current_access();
  for (size_t i = 0; i < size; i++) {
    struct cell *cell = cell_of(address + i);
    if (is_unordered(cell->write)) fail("a read that races with a write of another thread");
    if (cell->read.thread != now.thread) cell->other_read = cell->read;
    cell->read = now;
  }
}

static void check_write(const char *address, size_t size) {
  if (__vj_thread_count == 1) return;
  struct access now = current_access();
  for (size_t i = 0; i < size; i++) {
    struct cell *cell = cell_of(address + i);
    if (is_unordered(cell->write) || is_unordered(cell->read) || is_unordered(cell->other_read))
      fail("a write that races with another thread");
    cell->write = now;
  }
}

/* GCC's instrumentation calls these, which take the place of libtsan. */
#define ACCESS_HOOKS(size) \
  void __tsan_read##size(void *address) { check_read(address, size); } \
  void __tsan_write##size(void *address) { check_write(address, size); }
ACCESS_HOOKS(1)
ACCESS_HOOKS(2)
ACCESS_HOOKS(4)
ACCESS_HOOKS(8)
ACCESS_HOOKS(16)
void __tsan_read_range(void *address, size_t size) { check_read(address, size); }
void __tsan_write_range(void *address, size_t size) { check_write(address, size); }
void __tsan_init(void) {}
void __tsan_func_entry(void *caller) {}
void __tsan_func_exit(void) {}
