/* Replay: the inputs in the file "inputs", twice, with different patterns in uninitialised memory. */

enum { MAX_UNPLANNED = 100000 };
static struct input *planned;
static uint32_t *first_of_site, *next_of_site, unplanned;

/* Each site reads its own values in order, and zeros after them. */
static void next_replayed(struct input *input) {
  uint32_t index = first_of_site[input->site];
  if (!index) {
    if (++unplanned > MAX_UNPLANNED) end_run(STOPPED, 0);
    return;
  }
  input->low = planned[index - 1].low;
  input->high = planned[index - 1].high;
  first_of_site[input->site] = next_of_site[index - 1];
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
  for (volatile char *byte = __start_vj_unknown; byte < __stop_vj_unknown; byte++) *byte = pattern;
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
