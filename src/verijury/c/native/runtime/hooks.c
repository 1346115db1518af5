/* What the program under test calls: inputs, the compiler's hooks and parts of the C library. */

static void *resume[5];

static void end_run(enum ending ending, const char *note) {
  if (run->ending == RUNNING) {
    run->ending = ending;
    run->has_survived |= ending == LIMIT;
    if (note) snprintf(run->note, sizeof run->note, "%s", note);
  }
  if (in_process) __builtin_longjmp(resume, 1);
  _exit(0);
}

void __vj_stub(const char *name) {
  if (!run->stub) run->stub = name;
  if (searching) end_run(STUBBED, 0);
}

void __vj_input(void *value, unsigned size, unsigned kind, unsigned site) {
  if (kind == OTHER || size > 16) {
    memset(value, 0, size);
    __vj_stub("an input function whose result is not a number");
    return;
  }
  if (run->count == MAX_INPUTS || site >= MAX_SITES - 1) end_run(LIMIT, "too many inputs");
  struct input *input = &run->inputs[run->count];
  *input = (struct input){0, 0, site, size, kind};
  (searching ? next_searched : next_replayed)(input);
  if (kind == BOOLEAN) input->low &= 1;
  if (size <= 8) input->high = 0;
  if (size < 8) input->low &= (1ull << 8 * size) - 1;
  for (unsigned i = 0; i < size; i++) ((volatile char *)value)[i] = ((char *)input)[i];
  run->count++;
}

void __vj_stop(void) { end_run(STOPPED, 0); }
void __vj_limit(const char *note) { end_run(LIMIT, note); }

/* Signals are delivered by a plain call, as the sandbox lets no process send one. */
static void (*handlers[NSIG])(int);

void (*__vj_signal(int number, void (*handler)(int)))(int) {
  if (number <= 0 || number >= NSIG || number == SIGKILL || number == SIGSTOP) return SIG_ERR;
  void (*previous)(int) = handlers[number];
  handlers[number] = handler;
  return previous;
}

int __vj_sigaction(int number, const struct sigaction *action, struct sigaction *previous) {
  if (previous || !action || action->sa_flags & ~SA_RESTART) __vj_stub("sigaction");
  return action && __vj_signal(number, action->sa_handler) == SIG_ERR ? -1 : 0;
}

int __vj_raise(int number) {
  static int active;
  if (number <= 0 || number >= NSIG || active) end_run(LIMIT, "a signal that cannot be simulated");
  if (handlers[number] == SIG_DFL) end_run(STOPPED, 0);
  active = 1;
  if (handlers[number] != SIG_IGN) handlers[number](number);
  active = 0;
  return 0;
}

void __vj_abort(void) {
  run->has_aborted = 1;
  __vj_raise(SIGABRT);
  end_run(STOPPED, 0);
}

/* Memory that the program has not initialised holds this pattern. A replay runs with two patterns, and a
   run that goes the same way with both does not depend on such memory. */
__attribute__((used)) uintptr_t __vj_pattern;

/* Called before each function's prologue: it fills the stack that the frame will take. */
#ifdef __x86_64__
__asm__(".text\n.globl __fentry__\n__fentry__: cmpl $0, __vj_filling; je 1f\n"
        "push %rdi; push %rcx; push %rax; mov __vj_pattern, %rax; lea -2048(%rsp), %rdi; mov $256, %ecx\n"
        "rep stosq; pop %rax; pop %rcx; pop %rdi\n"
        "pushq __vj_pattern; pushq __vj_pattern; pushq __vj_pattern; add $24, %rsp\n1: ret");
#else
__asm__(".text\n.globl __fentry__\n__fentry__: cmpl $0, __vj_filling; je 1f\n"
        "push %edi; push %ecx; push %eax; mov __vj_pattern, %eax; lea -2048(%esp), %edi; mov $512, %ecx\n"
        "rep stosl; pop %eax; pop %ecx; pop %edi\n"
        "pushl __vj_pattern; pushl __vj_pattern; pushl __vj_pattern; add $12, %esp\n1: ret");
#endif
__attribute__((used)) int __vj_filling;

static void mix(uint64_t value) { run->path = (run->path ^ value) * 0x100000001b3ull + 1; }

static inline void entered(uintptr_t block, uintptr_t stack) {
  if (stack < lowest_stack) lowest_stack = stack;
  if (searching) cover(block);
  else mix(block);
  if (++run->steps > step_limit) end_run(LIMIT, "a limit on the length of a run");
}

void __sanitizer_cov_trace_pc(void) {
  entered((uintptr_t)__builtin_return_address(0), (uintptr_t)__builtin_frame_address(0));
}

static int learning;

static inline void comparison(uint64_t a, uint64_t b, int size) {
  if (!searching) mix(a), mix(b);
  else if (learning && a != b) compared(a, b, size);
}

#define COMPARISON(size, type) \
  void __sanitizer_cov_trace_cmp##size(type a, type b) { comparison(a, b, size); } \
  void __sanitizer_cov_trace_const_cmp##size(type a, type b) { comparison(a, b, size); }
COMPARISON(1, uint8_t) COMPARISON(2, uint16_t) COMPARISON(4, uint32_t) COMPARISON(8, uint64_t)

union bits { float narrow; double wide; uint32_t u32; uint64_t u64; };

void __sanitizer_cov_trace_cmpf(float a, float b) {
  comparison((union bits){.narrow = a}.u32, (union bits){.narrow = b}.u32, 4);
}

void __sanitizer_cov_trace_cmpd(double a, double b) {
  comparison((union bits){.wide = a}.u64, (union bits){.wide = b}.u64, 8);
}

/* cases holds their number, the width in bits, and then the values. */
void __sanitizer_cov_trace_switch(uint64_t value, uint64_t *cases) {
  if (cases[0]) comparison(value, cases[2 + run->steps % cases[0]], cases[1] / 8);
}
