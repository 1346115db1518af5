/* What the program under test calls: inputs, the compiler's hooks and parts of the C library. */

/* The buffer of __builtin_setjmp, at which search.c goes on with the next run in this process. */
static void *after_the_run[5];

/* The first ending of a run counts. */
static void end_run(enum ending ending, const char *note) {
  if (run->ending == RUNNING) {
    run->ending = ending;
    if (ending == LIMIT) run->has_run_long = 1;
    if (note) snprintf(run->note, sizeof run->note, "%s", note);
  }
  if (reuses_process) __builtin_longjmp(after_the_run, 1);
  _exit(0);
}

void __vj_stop(void) { end_run(STOPPED, 0); }
void __vj_limit(const char *note) { end_run(LIMIT, note); }

/* From here on the run is not faithful. A search wants only failures that a replay can confirm, and so gives it up. */
void __vj_stub(const char *name) {
  if (!run->stub) run->stub = name;
  if (is_searching) end_run(STUBBED, 0);
}

/* Inputs */

static void cut_to_its_type(struct input *input) {
  if (input->kind == BOOLEAN) input->low &= 1;
  if (input->size <= 8) input->high = 0;
  if (input->size < 8) input->low &= (1ull << 8 * input->size) - 1;
}

/* Reads the site's next input into the `size` bytes at `value`, and records it. */
void __vj_input(void *value, unsigned size, unsigned kind, unsigned site) {
  if (kind == OTHER || size > 2 * sizeof(uint64_t)) {
    memset(value, 0, size);
    __vj_stub("an input function whose result is not a number");
    return;
  }
  if (run->input_count == MAX_INPUTS || site >= ANY_SITE) end_run(LIMIT, "too many inputs");
  struct input *input = &run->inputs[run->input_count];
  *input = (struct input){.site = site, .size = size, .kind = kind};
  if (is_searching) next_searched(input);
  else next_replayed(input);
  cut_to_its_type(input);
  /* `volatile` keeps the loop from becoming a call of memcpy, which the sanitizer would intercept. */
  for (unsigned i = 0; i < size; i++) ((volatile char *)value)[i] = ((char *)input)[i];
  run->input_count++;
}

/* Signals. They are delivered by a plain call, as the sandbox lets no process send one. */

typedef void (*signal_handler)(int);
static signal_handler handlers[NSIG];

signal_handler __vj_signal(int number, signal_handler handler) {
  if (number <= 0 || number >= NSIG || number == SIGKILL || number == SIGSTOP) return SIG_ERR;
  signal_handler previous = handlers[number];
  handlers[number] = handler;
  return previous;
}

/* Only a call that does no more than `signal` is faithful. */
int __vj_sigaction(int number, const struct sigaction *action, struct sigaction *previous) {
  if (previous || !action || (action->sa_flags & ~SA_RESTART)) __vj_stub("sigaction");
  if (!action) return 0;
  return __vj_signal(number, action->sa_handler) == SIG_ERR ? -1 : 0;
}

int __vj_raise(int number) {
  static int is_in_a_handler;
  if (number <= 0 || number >= NSIG || is_in_a_handler) end_run(LIMIT, "a signal that cannot be simulated");
  if (handlers[number] == SIG_DFL) end_run(STOPPED, 0);
  is_in_a_handler = 1;
  if (handlers[number] != SIG_IGN) handlers[number](number);
  is_in_a_handler = 0;
  return 0;
}

void __vj_abort(void) {
  run->has_aborted = 1;
  __vj_raise(SIGABRT);
  end_run(STOPPED, 0);
}

/* Uninitialised memory. It holds this pattern. A replay runs with two patterns, and a run that goes the same way with
   both does not depend on such memory. */
__attribute__((used)) uintptr_t __vj_pattern;
/* Whether new frames are filled. A search saves that time. */
__attribute__((used)) int __vj_filling;

/* GCC calls __fentry__ before each function's prologue. It fills the 2,048 bytes of the stack that the frame will take
   first. The function's arguments are still in their registers, so it saves the three that it uses, and at last fills
   the three words in which it saved them. */
#ifdef __x86_64__
__asm__(".text\n"
        ".globl __fentry__\n"
        "__fentry__:\n"
        "  cmpl $0, __vj_filling; je 1f\n"
        "  push %rdi; push %rcx; push %rax\n"
        "  mov __vj_pattern, %rax; lea -2048(%rsp), %rdi; mov $256, %ecx; rep stosq\n"
        "  pop %rax; pop %rcx; pop %rdi\n"
        "  pushq __vj_pattern; pushq __vj_pattern; pushq __vj_pattern; add $24, %rsp\n"
        "1: ret");
#else
__asm__(".text\n"
        ".globl __fentry__\n"
        "__fentry__:\n"
        "  cmpl $0, __vj_filling; je 1f\n"
        "  push %edi; push %ecx; push %eax\n"
        "  mov __vj_pattern, %eax; lea -2048(%esp), %edi; mov $512, %ecx; rep stosl\n"
        "  pop %eax; pop %ecx; pop %edi\n"
        "  pushl __vj_pattern; pushl __vj_pattern; pushl __vj_pattern; add $12, %esp\n"
        "1: ret");
#endif

/* Coverage. GCC calls these hooks in each basic block and at each comparison. A search learns from them, and a replay
   hashes them into its path. */

/* As in the hash FNV-1a. The 1 keeps a hash of 0 from staying 0. */
static void add_to_path(uint64_t value) { run->path = (run->path ^ value) * 0x100000001b3ull + 1; }

static inline void enter_block(uintptr_t block, uintptr_t stack) {
  if (stack < lowest_stack) lowest_stack = stack;
  if (is_searching) cover(block);
  else add_to_path(block);
  if (++run->steps > step_limit) end_run(LIMIT, "a limit on the length of a run");
}

void __sanitizer_cov_trace_pc(void) {
  enter_block((uintptr_t)__builtin_return_address(0), (uintptr_t)__builtin_frame_address(0));
}

/* Whether this run of a search learns from its comparisons. That takes time, so most do not. */
static int is_learning;

static inline void compare(uint64_t a, uint64_t b, int size) {
  if (!is_searching) {
    add_to_path(a);
    add_to_path(b);
  } else if (is_learning && a != b) {
    learn_from_comparison(a, b, size);
  }
}

#define COMPARISON_HOOKS(size, type) \
  void __sanitizer_cov_trace_cmp##size(type a, type b) { compare(a, b, size); } \
  void __sanitizer_cov_trace_const_cmp##size(type a, type b) { compare(a, b, size); }
COMPARISON_HOOKS(1, uint8_t)
COMPARISON_HOOKS(2, uint16_t)
COMPARISON_HOOKS(4, uint32_t)
COMPARISON_HOOKS(8, uint64_t)

void __sanitizer_cov_trace_cmpf(float a, float b) {
  compare((union bits){.as_float = a}.u32, (union bits){.as_float = b}.u32, sizeof a);
}

void __sanitizer_cov_trace_cmpd(double a, double b) {
  compare((union bits){.as_double = a}.u64, (union bits){.as_double = b}.u64, sizeof a);
}

struct switch_cases { uint64_t count, width_in_bits, values[]; };

/* It counts as a comparison with one case, which changes with the time at which the run gets here. */
void __sanitizer_cov_trace_switch(uint64_t value, struct switch_cases *cases) {
  if (cases->count) compare(value, cases->values[run->steps % cases->count], cases->width_in_bits / 8);
}
