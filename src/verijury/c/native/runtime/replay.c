/* Replay: a run on the planned inputs, twice, with different patterns in uninitialised memory.

   Each line of the file "inputs" has a site, and then the high and the low 64 bits of a value in hexadecimal. */

/* A run that reads so many inputs beyond its plan has left the alarm's path, and is stopped. */
enum { MAX_UNPLANNED = 100000 };
enum { REPLAY_STEP_LIMIT = 500000000 };
/* So many words of the stack get the pattern before the program starts, for the parts of frames beyond __fentry__'s. */
enum { FILLED_STACK_WORDS = 1 << 16 };

static struct input *planned;
/* The planned inputs of each site form a list. A link is 1 more than an index into `planned`, or 0 at the end. */
static uint32_t *first_of_site, *next_of_site;
static uint32_t unplanned_count;

/* A value of a test comes as a whole number in `low` and as a double in `high`. The reader's type chooses. */
static void convert_test_value(struct input *input) {
  double real = (union bits){.u64 = input->high}.as_double;
  if (input->kind != REAL) {
    if (input->kind == BOOLEAN) input->low = real != 0;
    input->high = real < 0 ? UINT64_MAX : 0;
  } else if (input->size == sizeof(float)) {
    input->low = (union bits){.as_float = real}.u32;
  } else if (input->size == sizeof(double)) {
    input->low = input->high;
  } else {
    /* A long double has 80 bits, and then padding. */
    union { uint64_t words[2]; long double value; } extended = {{0, 0}};
    extended.value = real;
    input->low = extended.words[0];
    input->high = extended.words[1] & 0xffff;
  }
}

/* Each site reads its own values in order, then those for any site, and zeros after them. */
static void next_replayed(struct input *input) {
  uint32_t site = input->site;
  if (site != SCHEDULER_SITE && !first_of_site[site]) site = ANY_SITE;
  if (!first_of_site[site]) {
    if (++unplanned_count > MAX_UNPLANNED) end_run(STOPPED, 0);
    return;
  }
  uint32_t index = first_of_site[site] - 1;
  first_of_site[site] = next_of_site[index];
  input->low = planned[index].low;
  input->high = planned[index].high;
  if (site == ANY_SITE) convert_test_value(input);
}

static void read_plan(void) {
  FILE *file = fopen("inputs", "r");
  planned = shared_memory(MAX_INPUTS * sizeof *planned);
  next_of_site = shared_memory(MAX_INPUTS * sizeof *next_of_site);
  /* A run changes only this, so it is not shared, and the second run finds it as it was. */
  first_of_site = calloc(MAX_SITES, sizeof *first_of_site);

  unsigned count = 0, site;
  unsigned long long high, low;
  while (count < MAX_INPUTS && fscanf(file, "%u %llx %llx", &site, &high, &low) == 3)
    planned[count++] = (struct input){.low = low, .high = high, .site = site % MAX_SITES};
  for (unsigned link = count; link > 0; link--) {
    uint32_t *first = &first_of_site[planned[link - 1].site];
    next_of_site[link - 1] = *first;
    *first = link;
  }
}

/* The section of the variables that nothing defines; see `_stubs` in build.py. */
extern char __start_vj_unknown[] __attribute__((weak)), __stop_vj_unknown[] __attribute__((weak));

/* It must have a frame of its own, which the program's frames then reuse. */
__attribute__((noinline)) static void fill_memory(uintptr_t pattern) {
  volatile uintptr_t stack[FILLED_STACK_WORDS];
  for (size_t i = 0; i < FILLED_STACK_WORDS; i++) stack[i] = pattern;
  /* Without `volatile`, GCC 13 and later refer to `__stop_vj_unknown-1`, which does not link if the symbol is null. */
  char *volatile start = __start_vj_unknown, *volatile stop = __stop_vj_unknown;
  for (volatile char *byte = start; byte < stop; byte++) *byte = pattern;
  __vj_pattern = pattern;
  __vj_filling = 1;
}

/* Returns only in a worker, which goes on to run the program. */
static void replay(void) {
  const uintptr_t one_in_each_byte = UINTPTR_MAX / 0xff;
  struct run *first = shared_memory(sizeof *run);
  struct run *second = shared_memory(sizeof *run);
  read_plan();
  step_limit = REPLAY_STEP_LIMIT;

  run = first;
  if (fork_worker()) return fill_memory(0);
  await_worker();
  /* A run that has reached a limit confirms and refutes nothing, so it is not worth repeating. */
  int is_initialised = 1;
  if (first->ending != LIMIT) {
    run = second;
    if (fork_worker()) return fill_memory(0xa5 * one_in_each_byte);
    await_worker();
    is_initialised = first->path == second->path && first->ending == second->ending;
  }
  dprintf(STDOUT_FILENO, "initialised %d\n", is_initialised);
  report(first);
  _exit(0);
}
