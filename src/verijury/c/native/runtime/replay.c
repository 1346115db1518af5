/* Replay: the inputs in the file "inputs", twice, with different patterns in uninitialised memory. */

enum { MAX_UNPLANNED = 100000, ANY_SITE = MAX_SITES - 1 };
static struct input *planned;
static uint32_t *first_of_site, *next_of_site, unplanned;

/* A value of a test comes as a whole number in `low` and as a double in `high`. The reader's type chooses. */
static void convert(struct input *input) {
  double real = (union bits){.u64 = input->high}.wide;
  if (input->kind == BOOLEAN) input->low = real != 0;
  if (input->kind != REAL) input->high = real < 0 ? UINT64_MAX : 0;
  else if (input->size == 4) input->low = (union bits){.narrow = real}.u32;
  else if (input->size == 8) input->low = input->high;
  else {
    union { uint64_t words[2]; long double value; } wide = {{0, 0}};
    wide.value = real;
    input->low = wide.words[0];
    input->high = wide.words[1] & 0xffff;
  }
}

/* Each site reads its own values in order, then those for any site, and zeros after them. */
static void next_replayed(struct input *input) {
  uint32_t site = input->site && !first_of_site[input->site] ? ANY_SITE : input->site;
  uint32_t index = first_of_site[site];
  if (!index) {
    if (++unplanned > MAX_UNPLANNED) end_run(STOPPED, 0);
    return;
  }
  input->low = planned[index - 1].low;
  input->high = planned[index - 1].high;
  first_of_site[site] = next_of_site[index - 1];
  if (site == ANY_SITE) convert(input);
}

static void read_plan(void) {
  FILE *file = fopen("inputs", "r");
  unsigned count = 0, site;
  unsigned long long high, low;
  planned = shared_memory(MAX_INPUTS * sizeof *planned);
  next_of_site = shared_memory(MAX_INPUTS * sizeof *next_of_site);
  first_of_site = calloc(MAX_SITES, sizeof *first_of_site);
  while (count < MAX_INPUTS && fscanf(file, "%u %llx %llx", &site, &high, &low) == 3)
    planned[count++] = (struct input){low, high, site % MAX_SITES};
  while (count--) {
    next_of_site[count] = first_of_site[planned[count].site];
    first_of_site[planned[count].site] = count + 1;
  }
}

extern char __start_vj_unknown[] __attribute__((weak)), __stop_vj_unknown[] __attribute__((weak));

__attribute__((noinline)) static void fill_memory(uintptr_t pattern) {
  volatile uintptr_t stack[1 << 16];
  for (size_t i = 0; i < 1 << 16; i++) stack[i] = pattern;
  /* Without `volatile`, GCC 13 and later refer to `__stop_vj_unknown-1`, which does not link if the symbol is null. */
  char *volatile start = __start_vj_unknown, *volatile stop = __stop_vj_unknown;
  for (volatile char *byte = start; byte < stop; byte++) *byte = pattern;
  __vj_pattern = pattern;
  __vj_filling = 1;
}

/* Returns only in a worker, which goes on to run the program. */
static void replay(void) {
  struct run *runs[2] = {shared_memory(sizeof *run), shared_memory(sizeof *run)};
  read_plan();
  step_limit = 500000000;
  for (int i = 0; i < 2; i++) {
    run = runs[i];
    if (fork_worker()) return fill_memory(i ? UINTPTR_MAX / 255 * 0xa5 : 0);
    await_worker();
    if (run->ending == LIMIT) break;
  }
  int same = run == runs[0] || (runs[0]->path == run->path && runs[0]->ending == run->ending);
  dprintf(1, "initialised %d\n", same);
  report(runs[0]);
  _exit(0);
}
