/* Threads that run one at a time and switch only where they synchronise. Where to switch is an input of
   site 0, so a run is sequentially consistent, respects atomic sections and can be repeated.

   Each is a real thread, which waits on a semaphore of its own until it is given the turn.

   Reproducers include this file after the program's own text. It therefore includes no header, reaches the C library
   through assembler names, and begins every name of its own with __vj_ or __VJ_. */
extern void __vj_input(void *value, unsigned size, unsigned kind, unsigned site);
extern void __vj_stop(void), __vj_limit(const char *);
extern int __vj_real_create(unsigned long *, void *, void *(*)(void *), void *) __asm__("pthread_create");
extern int __vj_real_post(void *) __asm__("sem_post");
extern int __vj_real_wait(void *) __asm__("sem_wait");
extern int __vj_real_init(void *, int, unsigned) __asm__("sem_init");

/* With these, races.c learns of each synchronisation. A reproducer does not look for races. */
#ifndef __VJ_ACQUIRE
#define __VJ_ACQUIRE(name)
#define __VJ_RELEASE(name)
#endif

/* Defines the stand-in for a function. Its symbol is __vj_<name>, which a reproducer declares with other types, so in
   C it is __vj_own_<name>. */
#define __VJ_DEFINE(type, name, parameters) \
  type __vj_own_##name parameters __asm__("__vj_" #name); \
  type __vj_own_##name parameters

enum { __VJ_MAX_THREADS = 128, __VJ_MAX_KEYS = 16 };

static struct __vj_thread {
  unsigned long id;
  void *(*start)(void *);
  void *value; /* its argument, and then its result */
  void *specific[__VJ_MAX_KEYS];
  int is_done;
  long long turn[4]; /* room for a sem_t */
} __vj_threads[__VJ_MAX_THREADS];
/* Thread 0 is the one that runs main. */
static int __vj_thread_count = 1;
static int __vj_current;
static int __vj_atomic_depth;
/* How many turns in a row have gone to a thread that was blocked. */
static int __vj_idle_turns;

/* Scheduling */

static void __vj_await_turn(struct __vj_thread *thread) {
  /* The wait fails if a signal interrupts it. */
  while (__vj_real_wait(thread->turn)) continue;
}

/* Let the thread run that is `distance` live threads after this one. Returns when this one has the turn again. */
static void __vj_pass_turn(unsigned distance) {
  int self = __vj_current;
  int live_count = 0;
  for (int i = 0; i < __vj_thread_count; i++)
    if (!__vj_threads[i].is_done) live_count++;
  if (!live_count) __vj_stop();

  int next = self;
  unsigned to_go = (distance - 1) % live_count + 1;
  while (to_go) {
    next = (next + 1) % __vj_thread_count;
    if (!__vj_threads[next].is_done) to_go--;
  }
  if (next == self) return;
  __vj_current = next;
  __vj_real_post(__vj_threads[next].turn);
  __vj_await_turn(&__vj_threads[self]);
}

static void __vj_may_switch(void) {
  __vj_idle_turns = 0;
  if (__vj_atomic_depth || __vj_thread_count == 1) return;
  /* An unsigned input of site 0. */
  unsigned char distance;
  __vj_input(&distance, sizeof distance, 0, 0);
  if (distance) __vj_pass_turn(distance);
}

/* The thread cannot go on. If no other may run, or none has gone on for two rounds, a deadlock ends the run. */
static void __vj_blocked(void) {
  if (__vj_atomic_depth || ++__vj_idle_turns > 2 * __vj_thread_count) __vj_stop();
  __vj_pass_turn(1);
}

/* Thread-specific data */

static void (*__vj_destructors[__VJ_MAX_KEYS])(void *);
static unsigned __vj_key_count;

__VJ_DEFINE(int, pthread_key_create, (unsigned *key, void (*destructor)(void *))) {
  if (__vj_key_count == __VJ_MAX_KEYS) __vj_limit("too many thread-specific keys");
  *key = __vj_key_count++;
  __vj_destructors[*key] = destructor;
  return 0;
}

static void **__vj_specific(unsigned key) {
  if (key >= __vj_key_count) __vj_limit("an unknown thread-specific key");
  return &__vj_threads[__vj_current].specific[key];
}

__VJ_DEFINE(void *, pthread_getspecific, (unsigned key)) { return *__vj_specific(key); }

__VJ_DEFINE(int, pthread_setspecific, (unsigned key, void *value)) {
  *__vj_specific(key) = value;
  return 0;
}

/* The life of a thread */

/* It does not return, as a thread that is done never gets the turn again. */
__VJ_DEFINE(void, pthread_exit, (void *result)) {
  for (unsigned key = 0; key < __vj_key_count; key++) {
    void *value = *__vj_specific(key);
    *__vj_specific(key) = 0;
    if (value && __vj_destructors[key]) __vj_destructors[key](value);
  }
  struct __vj_thread *thread = &__vj_threads[__vj_current];
  thread->value = result;
  thread->is_done = 1;
  __VJ_RELEASE(thread);
  __vj_idle_turns = 0;
  if (__vj_atomic_depth) __vj_limit("a thread that ends in an atomic section");
  __vj_pass_turn(1);
}

static void *__vj_thread_main(void *argument) {
  struct __vj_thread *thread = argument;
  __vj_await_turn(thread);
  __VJ_ACQUIRE(thread);
  __vj_own_pthread_exit(thread->start(thread->value));
  return 0;
}

__VJ_DEFINE(int, pthread_create, (unsigned long *id, void *attributes, void *(*start)(void *), void *argument)) {
  if (__vj_thread_count == __VJ_MAX_THREADS) __vj_limit("too many threads");
  if (__vj_thread_count == 1) __vj_real_init(__vj_threads[0].turn, 0, 0);
  struct __vj_thread *thread = &__vj_threads[__vj_thread_count++];
  __vj_real_init(thread->turn, 0, 0);
  thread->start = start;
  thread->value = argument;
  if (__vj_real_create(&thread->id, 0, __vj_thread_main, thread)) __vj_limit("too many threads");
  *id = thread->id;
  __VJ_RELEASE(thread);
  __vj_may_switch();
  return 0;
}

__VJ_DEFINE(int, pthread_join, (unsigned long id, void **result)) {
  int number = 1;
  while (number < __vj_thread_count && __vj_threads[number].id != id) number++;
  if (number == __vj_thread_count) __vj_limit("a join of an unknown thread");
  struct __vj_thread *thread = &__vj_threads[number];
  while (!thread->is_done) __vj_blocked();
  __VJ_ACQUIRE(thread);
  if (result) *result = thread->value;
  __vj_may_switch();
  return 0;
}

/* Mutexes. The first int of a mutex is 0 if it is free, and otherwise 1 more than the number of its holder. */

__VJ_DEFINE(int, pthread_mutex_init, (int *mutex, void *attributes)) {
  *mutex = 0;
  return 0;
}

__VJ_DEFINE(int, pthread_mutex_destroy, (int *mutex)) { return 0; }

__VJ_DEFINE(int, pthread_mutex_lock, (int *mutex)) {
  __vj_may_switch();
  while (*mutex) __vj_blocked();
  *mutex = __vj_current + 1;
  __VJ_ACQUIRE(mutex);
  __vj_idle_turns = 0;
  return 0;
}

__VJ_DEFINE(int, pthread_mutex_unlock, (int *mutex)) {
  if (*mutex != __vj_current + 1) __vj_limit("the release of a mutex that the thread does not hold");
  *mutex = 0;
  __VJ_RELEASE(mutex);
  __vj_may_switch();
  return 0;
}

/* Atomic sections. They order accesses as if they all shared one mutex. */

/* It has a result only so that it can initialise the variable whose cleanup ends the section; see source.py. */
__VJ_DEFINE(int, __VERIFIER_atomic_begin, (void)) {
  __vj_may_switch();
  __VJ_ACQUIRE(&__vj_atomic_depth);
  return __vj_atomic_depth++;
}

__VJ_DEFINE(void, __VERIFIER_atomic_end, (void)) {
  __VJ_RELEASE(&__vj_atomic_depth);
  if (__vj_atomic_depth) __vj_atomic_depth--;
  __vj_may_switch();
}
