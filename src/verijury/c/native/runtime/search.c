/* Search: seeded random inputs, guided by coverage, until a run fails or coverage saturates.

   A run either draws all its inputs afresh or varies an earlier run that covered something new. Work is
   counted in executed blocks and not in seconds, so a seed gives the same runs however busy the machine is. */

enum { EDGES = 1 << 16, CORPUS = 4096, KEPT_INPUTS = 2048, POOL = 1 << 20, WANTED = 16, CONSTANTS = 4096 };
/* Costs in blocks: of a run, of a new process, and of a search that finds nothing new. */
enum { RUN_COST = 300, PROCESS_COST = 150000, PATIENCE = 120000000 };
enum style { BIT, SMALL, CONSTANT, BOUNDARY, ANY, COMPARED, NEARLY_ALWAYS, EARLIER, FEW, STYLES };

static struct search {
  uint64_t random, runs, work, most_work, last_news, long_work;
  uint32_t entry_count, pool_used, touched_count, constant_count;
  int reads_inputs;
  char first_cut[300];
  struct { uint32_t start, count; } entries[CORPUS];
  struct { uint64_t whole; double real; } constants[CONSTANTS];
  struct { uint64_t values[WANTED]; uint32_t count; } hints[4096];
  uint32_t hits[EDGES], seen[EDGES];
  uint16_t touched[EDGES];
  struct input pool[POOL];
} *search;

/* The plan of the current run. */
static const struct input *parent;
static uint32_t parent_count, parent_next, redraw_at[3], skip_at, redraw_after, previous_block;
static uint64_t temper;
/* Whether the search is for tests that cover the program, so that a failure does not end it. */
static int covering;

static uint64_t scramble(uint64_t x) {
  x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9ull;
  x = (x ^ x >> 27) * 0x94d049bb133111ebull;
  return x ^ x >> 31;
}

static uint64_t any(void) { return scramble(search->random += 0x9e3779b97f4a7c15ull); }
static uint32_t below(uint32_t limit) { return (any() >> 32) * limit >> 32; }

static inline void cover(uintptr_t block) {
  uint32_t id = (uint32_t)block * 0x9e3779b1u >> 16;
  uint16_t edge = id ^ previous_block;
  previous_block = id >> 1;
  if (!search->hits[edge]++) search->touched[search->touched_count++ % EDGES] = edge;
}

/* A recent input was compared with something else: its site should try that value. */
static void compared(uint64_t a, uint64_t b, int size) {
  for (uint32_t i = run->count, looked = 0; i-- && looked++ < 6;) {
    const struct input *input = &run->inputs[i];
    int bytes = size < input->size ? size : input->size;
    uint64_t mask = bytes < 8 ? (1ull << 8 * bytes) - 1 : UINT64_MAX;
    int is_a = !((input->low ^ a) & mask);
    if (!is_a && (input->low ^ b) & mask) continue;
    __auto_type hint = &search->hints[input->site % 4096];
    int known = 0;
    for (uint32_t j = 0; j < hint->count; j++) known |= hint->values[j] == (is_a ? b : a);
    if (!known) hint->values[hint->count < WANTED ? hint->count++ : below(WANTED)] = is_a ? b : a;
    return;
  }
}

static int64_t nudge(uint64_t mood) { return mood & 0x3000 ? 0 : (int)below(3) - 1; }

static uint64_t draw_whole(enum style style, uint64_t mood, unsigned bits) {
  uint64_t top = 1ull << (bits - 1), constant = search->constants[below(search->constant_count)].whole;
  switch (style) {
  case BIT: return below(2);
  case FEW: return below(2 + mood % 7);
  case SMALL: return below(4) ? below(4 << mood % 6) : -(uint64_t)below(4 << mood % 6);
  case CONSTANT: return (below(8) ? constant : -constant) + nudge(mood);
  case BOUNDARY: return (below(2) ? top : below(2) ? 0 : 1ull << below(bits)) + below(4) - 2;
  case NEARLY_ALWAYS: return !below(4 << mood % 8) ^ !(mood & 0x300);
  default: return below(2) ? any() : any() >> (63 - below(bits));
  }
}

static double draw_real(enum style style, uint64_t mood) {
  static const double edges[] = {0.0, -0.0, 1.0 / 0.0, -1.0 / 0.0, 0.0 / 0.0, 1e-45, 5e-324, 3.4e38, -1e308};
  double constant = search->constants[below(search->constant_count)].real, fraction = below(1 << 24) / 16777216.0;
  switch (style) {
  case CONSTANT: return (below(4) ? constant : -constant) * (below(2) ? 1 : 2 * fraction);
  case BOUNDARY: return edges[below(sizeof edges / sizeof *edges)];
  case FEW: return (below(4) ? fraction : -fraction) * (1 << mood % 12);
  default: return (double)(int64_t)draw_whole(style, mood, 32);
  }
}

/* The run's temper decides whether all sites draw in one style, each in its own, or each time in another. */
static void draw(struct input *input) {
  uint64_t mood = temper % 4 == 0 ? any() : scramble(temper + (temper % 4 == 1 ? 0 : input->site));
  enum style style = (uint32_t)(mood >> 32) % STYLES;
  __auto_type hint = &search->hints[input->site % 4096];
  mood &= 0xffff;
  if (!input->site) {
    input->low = below(2 + (temper >> 8 & 7)) ? 0 : 1 + below(4);
  } else if (style == COMPARED && hint->count) {
    input->low = hint->values[below(hint->count)] + nudge(mood);
  } else if (style == EARLIER && run->count) {
    input->low = run->inputs[run->count - 1 - below(run->count < 8 ? run->count : 8)].low + nudge(mood);
  } else if (input->kind == REAL && style != ANY && input->size <= 8) {
    double value = draw_real(style, mood);
    input->low = input->size == 4 ? (union bits){.narrow = value}.u32 : (union bits){.wide = value}.u64;
  } else {
    input->low = draw_whole(style, mood, input->size < 8 ? 8 * input->size : 64);
    input->high = style == ANY ? any() : (int64_t)input->low < 0 ? UINT64_MAX : 0;
  }
}

static void next_searched(struct input *input) {
  uint32_t at = run->count;
  search->reads_inputs = 1;
  run->steps += 4;
  if (at == skip_at) parent_next = below(parent_count);
  for (uint32_t i = parent_next; at < redraw_after && i < parent_count && i < parent_next + 8; i++) {
    if (parent[i].site != input->site) continue;
    parent_next = i + 1;
    input->low = parent[i].low;
    input->high = parent[i].high;
    if (at != redraw_at[0] && at != redraw_at[1] && at != redraw_at[2]) return;
    if (below(4) || !input->site) break;
    input->low += below(2) ? below(9) - 4ull : 1ull << below(input->size < 8 ? 8 * input->size : 64);
    return;
  }
  draw(input);
}

static void plan_run(void) {
  temper = any();
  learning = search->runs < 64 || !below(8);
  parent_count = 0;
  skip_at = redraw_after = redraw_at[0] = redraw_at[1] = redraw_at[2] = UINT32_MAX;
  if (search->entry_count && below(4)) {
    /* Recent entries tend to reach deeper. */
    uint32_t known = search->entry_count, back = below(below(2) && known > 8 ? 8 : known);
    parent = &search->pool[search->entries[known - 1 - back].start];
    parent_count = search->entries[known - 1 - back].count;
    uint32_t near_end = parent_count - 1 - below(parent_count < 4 ? parent_count : 4);
    switch (below(5)) {
    case 0: redraw_after = near_end; break;
    case 1: redraw_after = below(parent_count); break;
    case 2: skip_at = below(parent_count + 1); break;
    case 3: redraw_at[2] = below(parent_count), redraw_at[1] = below(parent_count); /* fall through */
    default: redraw_at[0] = below(2) ? near_end : below(parent_count);
    }
  }
  /* Most runs are short. Long ones get a third of the work, and each may take as much as all before it. */
  step_limit = 3 * search->long_work < search->work ? 2 * search->work + 2000000 : 30000;
  if (!search->reads_inputs) step_limit = 2000000000;
  if (step_limit > search->most_work) step_limit = search->most_work;
  run->ending = RUNNING;
  run->stub = 0;
  run->note[0] = run->crash = run->steps = run->count = 0;
}

static int ends_the_search(void) { return run->ending == FAILED || run->crash & wanted; }

/* Account for the run that has ended, and say whether to go on. */
static int review_run(uint64_t cost) {
  int news = 0;
  for (uint32_t i = 0; i < search->touched_count && i < EDGES; i++) {
    uint32_t edge = search->touched[i], hits = search->hits[edge];
    uint32_t bucket = 1u << (hits < 8 ? hits : 36 - __builtin_clz(hits > 1 << 20 ? 1 << 20 : hits));
    news |= !(search->seen[edge] & bucket);
    search->seen[edge] |= bucket;
    search->hits[edge] = 0;
  }
  search->touched_count = 0;
  search->runs++;
  search->work += run->steps + cost;
  if (run->steps > 30001) search->long_work += run->steps;
  uint32_t count = run->count < KEPT_INPUTS ? run->count : KEPT_INPUTS;
  if (news) search->last_news = search->work;
  if (news && count && search->entry_count < CORPUS && search->pool_used + count <= POOL) {
    memcpy(&search->pool[search->pool_used], run->inputs, count * sizeof *run->inputs);
    search->entries[search->entry_count].start = search->pool_used;
    search->entries[search->entry_count++].count = count;
    search->pool_used += count;
  }
  if (run->ending > FAILED && !search->first_cut[0])
    snprintf(search->first_cut, sizeof search->first_cut, run->stub ? "the call of %s, which has no body" : "%s",
             run->stub ? run->stub : run->note);
  int saturated = search->work - search->last_news > PATIENCE + 2 * search->last_news;
  return (covering || !ends_the_search()) && search->reads_inputs && !saturated && search->work < search->most_work;
}

extern int main(int, char **, char **);
void __asan_unpoison_memory_region(const volatile void *, size_t);

/* Not memcpy, which the sanitizer would stop at the gaps between globals. */
static void copy_bytes(void *to, const void *from, size_t count) {
  __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(count) : : "memory");
}

__attribute__((noinline)) static void call_main(char **arguments) {
  if (__builtin_setjmp(resume)) return;
  main(1, arguments, arguments + 1);
  run->has_finished = 1;
  check_blocks();
  run->ending = STOPPED;
}

/* Many runs in one process. All globals, the runtime's own among them, are put back after each. */
__attribute__((noreturn)) static void run_in_process(char **arguments) {
  size_t size = _end - __data_start;
  void *snapshot = shared_memory(size);
  uintptr_t top = (uintptr_t)__builtin_frame_address(0) & ~7;
  in_process = 1;
  copy_bytes(snapshot, __data_start, size);
  do {
    plan_run();
    call_main(arguments);
    in_process = 0;
    while (block_count) free(blocks[--block_count].start);
    uintptr_t bottom = lowest_stack < top && top - lowest_stack < 1 << 24 ? lowest_stack & ~7 : top;
    __asan_unpoison_memory_region((void *)bottom, top - bottom);
    copy_bytes(__data_start, snapshot, size);
  } while (review_run(RUN_COST + size / 128));
  search->work = 0;
  _exit(0);
}

/* Returns only in a worker, which goes on to run the program once. */
static void explore(uint64_t seed, uint64_t most_work, int isolated, char **arguments) {
  FILE *file = fopen("inputs", "r");
  unsigned long long whole;
  double real;
  search = shared_memory(sizeof *search);
  run = shared_memory(sizeof *run);
  searching = search->constant_count = 1;
  covering = !!getenv("VERIJURY_CORPUS");
  search->random = scramble(seed);
  search->most_work = most_work;
  while (search->constant_count < CONSTANTS && fscanf(file, "%llx %lf", &whole, &real) == 2) {
    search->constants[search->constant_count].whole = whole;
    search->constants[search->constant_count++].real = real;
  }
  do {
    search->work += PROCESS_COST;
    if (isolated) plan_run();
    if (fork_worker()) {
      if (isolated) return;
      run_in_process(arguments);
    }
    await_worker();
  } while (search->work && review_run(0));
  dprintf(1, "runs %llu\n", (unsigned long long)search->runs);
  for (uint32_t i = 0; covering && i < search->entry_count; i++) {
    printf("test ");
    for (uint32_t j = 0; j < search->entries[i].count; j++) print_input(",", &search->pool[search->entries[i].start + j], "");
    printf("\n");
  }
  if (!ends_the_search()) {
    run->count = 0;
    run->stub = 0;
    strcpy(run->note, search->first_cut);
  }
  report(run);
  _exit(0);
}
