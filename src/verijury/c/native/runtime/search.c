/* Search: seeded random inputs, guided by coverage, until a run fails or coverage saturates.

   A run either draws all its inputs afresh, or mutates a run of the corpus, which holds those that covered something
   new. Work is counted in executed basic blocks and not in seconds, so a seed gives the same runs however busy the
   machine is. For the same reason no expression draws two random numbers in an order that C leaves open.

   Each line of the file "inputs" has a constant of the program, as a whole number in hexadecimal and as a double.

   Nothing here bears on soundness, as a replay checks every failure. The odds and sizes are heuristics. */

/* Capacities. What does not fit is left out, or shares its place with something else. */
enum {
  EDGES = 1 << 16,       /* the table of the edges between basic blocks */
  MAX_CORPUS = 4096,     /* runs in the corpus */
  MAX_KEPT = 2048,       /* the inputs that are kept of one such run */
  MAX_POOL = 1 << 20,    /* and of all of them */
  HINTED_SITES = 4096,   /* the table of the sites' hints */
  MAX_HINTS = 16,        /* for one site */
  MAX_CONSTANTS = 4096,
};
/* Amounts of work, in basic blocks. */
enum {
  INPUT_COST = 4,
  RUN_COST = 300,              /* of a run in a process that is reused */
  PROCESS_COST = 150000,
  PATIENCE = 120000000,        /* the least that is spent without new coverage before the search ends */
  SHORT_RUN = 30000,           /* the limit of most runs */
  LEAST_LONG_RUN = 2000000,
  ONLY_RUN = 2000000000,       /* the limit while no run has read an input, as all such runs are the same */
};
/* How a value is drawn. */
enum style {
  BIT,           /* 0 or 1 */
  SMALL,         /* below 4 to 128, and sometimes negative */
  CONSTANT,      /* one of the program's */
  BOUNDARY,      /* near 0, a power of 2, or the least or largest value of its type */
  ANY,
  COMPARED,      /* a hint: a value with which an input of this site was compared */
  NEARLY_ALWAYS, /* nearly always 0, or nearly always 1, as it takes to stay in a loop */
  EARLIER,       /* a recent input of this run */
  FEW,           /* one of 2 to 8 values, as for a choice of actions */
  STYLE_COUNT,
};

struct kept_run { uint32_t start, count; }; /* its inputs in the pool */
struct constant { uint64_t whole; double real; };
struct hints { uint64_t values[MAX_HINTS]; uint32_t count; };

/* What lasts from run to run. */
static struct search {
  uint64_t random_state;
  uint64_t run_count;
  uint64_t work, most_work;
  uint64_t work_at_last_news; /* when a run last covered something new */
  uint64_t work_of_long_runs;
  int reads_inputs;
  int is_over;                /* set by a worker that has made the last run */
  char first_cut[MAX_NOTE];   /* what first cut a run short */

  uint32_t constant_count;
  struct constant constants[MAX_CONSTANTS];
  struct hints hints[HINTED_SITES];

  uint32_t hits[EDGES];       /* how often the current run has taken each edge */
  uint32_t touched_count;
  uint16_t touched[EDGES];    /* the edges that it has taken at all */
  uint32_t seen[EDGES];       /* for each edge, a bit for each bucket of hits that any run has had */

  uint32_t corpus_count, pool_count;
  struct kept_run corpus[MAX_CORPUS];
  struct input pool[MAX_POOL];
} *search;

/* Whether the search is for tests that cover the program, so that a failure does not end it. */
static int makes_corpus;

/* The plan of the current run. It copies the inputs of its parent, a run of the corpus, but for the mutations below.
   Those are given as places among its own inputs. */
#define NOWHERE UINT32_MAX
static const struct input *parent;
static uint32_t parent_count; /* 0 if it has no parent */
static uint32_t change_at[3]; /* these inputs are changed */
static uint32_t jump_at;      /* here it goes on at any place of the parent */
static uint32_t fresh_from;   /* from here on all inputs are drawn afresh */
static uint64_t run_seed;     /* it chooses the styles; see draw */
/* These two start each run as 0, as a run has a new process or has its static variables put back. */
static uint32_t parent_next;
static uint32_t previous_block;

/* Random numbers */

/* SplitMix64. */
static uint64_t random_bits(void) { return scramble(search->random_state += 0x9e3779b97f4a7c15ull); }
/* From 0 to `limit` - 1. For a limit of 0 it is 0. */
static uint32_t below(uint32_t limit) { return (random_bits() >> 32) * limit >> 32; }
static int one_in(uint32_t odds) { return below(odds) == 0; }

/* Learning from a run */

/* As in AFL, an edge is the hash of its target and half that of its source, so that its direction counts. */
static inline void cover(uintptr_t block) {
  uint32_t hash = (uint32_t)block * 0x9e3779b1u >> 16;
  uint16_t edge = hash ^ previous_block;
  previous_block = hash >> 1;
  if (search->hits[edge]++ == 0) search->touched[search->touched_count++ % EDGES] = edge;
}

static struct hints *hints_of(uint32_t site) { return &search->hints[site % HINTED_SITES]; }

static void add_hint(struct hints *hints, uint64_t value) {
  for (uint32_t i = 0; i < hints->count; i++)
    if (hints->values[i] == value) return;
  uint32_t place = hints->count < MAX_HINTS ? hints->count++ : below(MAX_HINTS);
  hints->values[place] = value;
}

/* If one operand is a recent input, the site of that input should try the other. `size` is in bytes. */
static void learn_from_comparison(uint64_t a, uint64_t b, int size) {
  enum { RECENT = 6 };
  for (uint32_t age = 1; age <= RECENT && age <= run->input_count; age++) {
    const struct input *input = &run->inputs[run->input_count - age];
    int bytes = MIN(size, input->size);
    uint64_t mask = bytes < 8 ? (1ull << 8 * bytes) - 1 : UINT64_MAX;
    if ((input->low & mask) == (a & mask)) return add_hint(hints_of(input->site), b);
    if ((input->low & mask) == (b & mask)) return add_hint(hints_of(input->site), a);
  }
}

/* Drawing a value. A `variant` is 16 random bits that go with a style, and choose its ranges and odds. */

static unsigned low_width(const struct input *input) { return MIN(8 * input->size, 64); }

static const struct constant *any_constant(void) { return &search->constants[below(search->constant_count)]; }

/* In a quarter of the variants, the value may be off by one. */
static uint64_t near(uint64_t value, unsigned variant) {
  int is_exact = variant & 0x3000;
  return is_exact ? value : value + below(3) - 1;
}

static uint64_t draw_boundary(unsigned width) {
  uint64_t boundary = 1ull << (width - 1);
  if (one_in(2)) boundary = one_in(2) ? 1ull << below(width) : 0;
  return boundary + below(4) - 2;
}

/* Half of the time, small magnitudes are as likely as large ones. */
static uint64_t draw_any(unsigned width) {
  int is_shortened = one_in(2);
  uint64_t bits = random_bits();
  return is_shortened ? bits >> (63 - below(width)) : bits;
}

static uint64_t draw_whole(enum style style, unsigned variant, unsigned width) {
  uint64_t constant = any_constant()->whole;
  switch (style) {
  case BIT:
    return below(2);
  case FEW:
    return below(2 + variant % 7);
  case SMALL: {
    int is_negative = one_in(4);
    uint64_t magnitude = below(4 << variant % 6);
    return is_negative ? -magnitude : magnitude;
  }
  case CONSTANT:
    return near(one_in(8) ? -constant : constant, variant);
  case BOUNDARY:
    return draw_boundary(width);
  case NEARLY_ALWAYS: {
    int usual = (variant & 0x300) == 0;
    return one_in(4 << variant % 8) ? !usual : usual;
  }
  default:
    return draw_any(width);
  }
}

static double draw_real(enum style style, unsigned variant) {
  /* The zeros, the infinities, NaN, the least float and double, and values near the largest. */
  static const double boundaries[] = {0.0, -0.0, 1.0 / 0.0, -1.0 / 0.0, 0.0 / 0.0, 1e-45, 5e-324, 3.4e38, -1e308};
  double constant = any_constant()->real;
  double fraction = below(1 << 24) / (double)(1 << 24);
  switch (style) {
  case CONSTANT:
    if (one_in(4)) constant = -constant;
    return one_in(2) ? constant * (2 * fraction) : constant;
  case BOUNDARY:
    return boundaries[below(LENGTH_OF(boundaries))];
  case FEW:
    if (one_in(4)) fraction = -fraction;
    return fraction * (1 << variant % 12);
  default:
    return (double)(int64_t)draw_whole(style, variant, 32);
  }
}

/* The bits from which an input's style and variant are taken. */
static uint64_t choice_of_style(uint32_t site) {
  switch (run_seed % 4) {
  case 0:
    return random_bits(); /* another style for each input */
  case 1:
    return scramble(run_seed); /* one style for the whole run */
  default:
    return scramble(run_seed + site); /* one style for each site */
  }
}

/* 0 lets the thread go on. A run switches at one in 2 to 9 of its chances, and then 1 to 4 threads ahead. */
static uint64_t draw_thread_switch(void) {
  uint32_t odds = 2 + (run_seed >> 8 & 7);
  return one_in(odds) ? 1 + below(4) : 0;
}

static void draw(struct input *input) {
  enum { RECENT = 8 };
  uint64_t choice = choice_of_style(input->site);
  enum style style = (uint32_t)(choice >> 32) % STYLE_COUNT;
  unsigned variant = choice & 0xffff;
  const struct hints *hints = hints_of(input->site);
  if (input->site == SCHEDULER_SITE) {
    input->low = draw_thread_switch();
  } else if (style == COMPARED && hints->count) {
    input->low = near(hints->values[below(hints->count)], variant);
  } else if (style == EARLIER && run->input_count) {
    uint32_t age = 1 + below(MIN(run->input_count, RECENT));
    input->low = near(run->inputs[run->input_count - age].low, variant);
  } else if (input->kind == REAL && style != ANY && input->size <= sizeof(double)) {
    double value = draw_real(style, variant);
    if (input->size == sizeof(float)) input->low = (union bits){.as_float = value}.u32;
    else input->low = (union bits){.as_double = value}.u64;
  } else {
    input->low = draw_whole(style, variant, low_width(input));
    if (style == ANY) input->high = random_bits();
    else input->high = (int64_t)input->low < 0 ? UINT64_MAX : 0;
  }
}

/* Mutation */

/* The parent's next input of this site. A mutation may have changed the path, so a few other inputs may be skipped. */
static const struct input *inherited(uint32_t site) {
  enum { LOOK_AHEAD = 8 };
  for (uint32_t i = parent_next; i < parent_count && i < parent_next + LOOK_AHEAD; i++) {
    if (parent[i].site == site) {
      parent_next = i + 1;
      return &parent[i];
    }
  }
  return 0;
}

/* By a power of 2, or by -4 to 4. */
static void change_slightly(struct input *input) {
  if (one_in(2)) input->low += 1ull << below(low_width(input));
  else input->low += below(9) - 4ull;
}

static void next_searched(struct input *input) {
  uint32_t place = run->input_count;
  search->reads_inputs = 1;
  run->steps += INPUT_COST;
  if (place == jump_at) parent_next = below(parent_count);
  const struct input *original = place < fresh_from ? inherited(input->site) : 0;
  if (!original) return draw(input);

  input->low = original->low;
  input->high = original->high;
  if (place != change_at[0] && place != change_at[1] && place != change_at[2]) return;
  if (one_in(4) && input->site != SCHEDULER_SITE) change_slightly(input);
  else draw(input);
}

static void choose_parent(void) {
  enum { RECENT = 8 };
  uint32_t candidates = search->corpus_count;
  /* Recent runs tend to reach deeper. */
  if (!one_in(2)) candidates = MIN(candidates, RECENT);
  const struct kept_run *kept = &search->corpus[search->corpus_count - 1 - below(candidates)];
  parent = &search->pool[kept->start];
  parent_count = kept->count;
}

/* The parent's last inputs are favoured, as they are the likeliest to have ended it. */
static void choose_mutation(void) {
  enum mutation { NEW_END, NEW_REST, JUMP, THREE_CHANGES, ONE_CHANGE, MUTATION_COUNT };
  uint32_t near_the_end = parent_count - 1 - below(MIN(parent_count, 4));
  switch (below(MUTATION_COUNT)) {
  case NEW_END:
    fresh_from = near_the_end;
    break;
  case NEW_REST:
    fresh_from = below(parent_count);
    break;
  case JUMP:
    jump_at = below(parent_count + 1);
    break;
  case THREE_CHANGES:
    change_at[2] = below(parent_count);
    change_at[1] = below(parent_count);
    /* fall through */
  case ONE_CHANGE:
    change_at[0] = one_in(2) ? below(parent_count) : near_the_end;
  }
}

/* Most runs are short. Long ones get a third of the work, and each may take twice as much as all runs before it. */
static uint64_t choose_step_limit(void) {
  if (!search->reads_inputs) return ONLY_RUN;
  if (3 * search->work_of_long_runs < search->work) return LEAST_LONG_RUN + 2 * search->work;
  return SHORT_RUN;
}

static void plan_run(void) {
  enum { FIRST_RUNS = 64 };
  run_seed = random_bits();
  is_learning = search->run_count < FIRST_RUNS || one_in(8);
  parent_count = 0;
  jump_at = fresh_from = change_at[0] = change_at[1] = change_at[2] = NOWHERE;
  if (search->corpus_count && !one_in(4)) {
    choose_parent();
    choose_mutation();
  }
  uint64_t steps = choose_step_limit();
  step_limit = MIN(steps, search->most_work);

  run->ending = RUNNING;
  run->stub = 0;
  run->note[0] = 0;
  run->crash = 0;
  run->steps = 0;
  run->input_count = 0;
}

/* After a run */

/* Each number of hits below 8 has a bucket of its own, and from there on each power of 2. */
static uint32_t bucket_of(uint32_t hits) {
  if (hits < 8) return hits;
  uint32_t logarithm = 31 - __builtin_clz(MIN(hits, 1 << 20));
  return 5 + logarithm;
}

/* Moves the run's hits into `seen`, and says whether any was new. */
static int collect_coverage(void) {
  int is_new = 0;
  for (uint32_t i = 0; i < search->touched_count && i < EDGES; i++) {
    uint32_t edge = search->touched[i];
    uint32_t bucket = 1u << bucket_of(search->hits[edge]);
    if (!(search->seen[edge] & bucket)) is_new = 1;
    search->seen[edge] |= bucket;
    search->hits[edge] = 0;
  }
  search->touched_count = 0;
  return is_new;
}

static void add_run_to_corpus(void) {
  uint32_t count = MIN(run->input_count, MAX_KEPT);
  if (!count || search->corpus_count == MAX_CORPUS || search->pool_count + count > MAX_POOL) return;
  memcpy(&search->pool[search->pool_count], run->inputs, count * sizeof *run->inputs);
  search->corpus[search->corpus_count++] = (struct kept_run){search->pool_count, count};
  search->pool_count += count;
}

/* If the search finds nothing, this tells the user what may have been in its way. */
static void note_first_cut(void) {
  int is_cut_short = run->ending != RUNNING && run->ending != STOPPED && run->ending != FAILED;
  if (!is_cut_short || search->first_cut[0]) return;
  if (run->stub) snprintf(search->first_cut, MAX_NOTE, "the call of %s, which has no body", run->stub);
  else snprintf(search->first_cut, MAX_NOTE, "%s", run->note);
}

static void account_for_run(uint64_t overhead) {
  search->run_count++;
  search->work += run->steps + overhead;
  /* A short run that reaches its limit ends one step beyond it. */
  if (run->steps > SHORT_RUN + 1) search->work_of_long_runs += run->steps;
  if (collect_coverage()) {
    search->work_at_last_news = search->work;
    add_run_to_corpus();
  }
  note_first_cut();
}

static int has_found_something(void) { return run->ending == FAILED || (run->crash & wanted); }

static int should_go_on(void) {
  if (has_found_something() && !makes_corpus) return 0;
  /* Without inputs, every run is the same. */
  if (!search->reads_inputs) return 0;
  int is_saturated = search->work - search->work_at_last_news > PATIENCE + 2 * search->work_at_last_news;
  return !is_saturated && search->work < search->most_work;
}

/* Making the runs */

extern int main(int, char **, char **);

/* Not memcpy, which the sanitizer would stop at the gaps between static variables. */
static void copy_bytes(void *to, const void *from, size_t count) {
  __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(count) : : "memory");
}

/* It also returns if the run ends by end_run. The program gets its own name as its one argument, and no environment. */
__attribute__((noinline)) static void call_main(char **arguments) {
  if (__builtin_setjmp(after_the_run)) return;
  main(1, arguments, arguments + 1);
  run->has_finished = 1;
  check_for_leaks();
  run->ending = STOPPED;
}

/* A run that ends by a jump leaves the sanitizer's guard zones on the stack, below `top`. */
static void unpoison_stack(uintptr_t top) {
  enum { DEEPEST = 1 << 24 };
  int is_on_this_stack = lowest_stack < top && top - lowest_stack < DEEPEST;
  uintptr_t bottom = is_on_this_stack ? lowest_stack & ~7 : top;
  __asan_unpoison_memory_region((void *)bottom, top - bottom);
}

/* Many runs in one process. All static variables, the runtime's own among them, are put back after each. */
__attribute__((noreturn)) static void run_in_this_process(char **arguments) {
  enum { RESTORED_BYTES_PER_STEP = 128 };
  size_t size = _end - __data_start;
  void *snapshot = shared_memory(size);
  /* The sanitizer poisons memory in units of 8 bytes. */
  uintptr_t top = (uintptr_t)__builtin_frame_address(0) & ~7;
  reuses_process = 1;
  copy_bytes(snapshot, __data_start, size);
  do {
    plan_run();
    call_main(arguments);
    /* A fault while cleaning up must not jump back into the run. The snapshot sets this again. */
    reuses_process = 0;
    while (block_count) free(blocks[--block_count].start);
    unpoison_stack(top);
    copy_bytes(__data_start, snapshot, size);
    account_for_run(RUN_COST + size / RESTORED_BYTES_PER_STEP);
  } while (should_go_on());
  search->is_over = 1;
  _exit(0);
}

static void read_constants(void) {
  FILE *file = fopen("inputs", "r");
  unsigned long long whole;
  double real;
  /* The first is 0, so that there always is one. */
  search->constant_count = 1;
  while (search->constant_count < MAX_CONSTANTS && fscanf(file, "%llx %lf", &whole, &real) == 2)
    search->constants[search->constant_count++] = (struct constant){whole, real};
}

static void report_corpus(void) {
  for (uint32_t i = 0; i < search->corpus_count; i++) {
    const struct kept_run *kept = &search->corpus[i];
    printf("test ");
    for (uint32_t j = 0; j < kept->count; j++) print_input(",", &search->pool[kept->start + j], "");
    printf("\n");
  }
}

static void report_search(void) {
  dprintf(STDOUT_FILENO, "runs %llu\n", (unsigned long long)search->run_count);
  if (makes_corpus) report_corpus();
  if (!has_found_something()) {
    /* The last run is then of no more interest than any other. */
    run->input_count = 0;
    run->stub = 0;
    strcpy(run->note, search->first_cut);
  }
  report(run);
}

/* If `is_isolated`, it returns in each worker, which goes on to run the program once. Otherwise it never returns, and
   a worker makes runs until the search is over or a run ends its process. */
static void explore(uint64_t seed, uint64_t most_work, int is_isolated, char **arguments) {
  search = shared_memory(sizeof *search);
  run = shared_memory(sizeof *run);
  is_searching = 1;
  search->random_state = scramble(seed);
  search->most_work = most_work;
  read_constants();
  do {
    search->work += PROCESS_COST;
    if (is_isolated) plan_run();
    if (fork_worker()) {
      if (is_isolated) return;
      run_in_this_process(arguments);
    }
    await_worker();
    if (search->is_over) break;
    account_for_run(0);
  } while (should_go_on());
  report_search();
  _exit(0);
}
