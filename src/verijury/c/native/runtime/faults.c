/* Faults: the error function, what the sanitizers report, and signals. A fault that is wanted fails the run. */
#include <unwind.h>

struct trace { uintptr_t *frames; uint32_t count, capacity; };

static _Unwind_Reason_Code add_frame(struct _Unwind_Context *context, void *argument) {
  struct trace *trace = argument;
  if (trace->count == trace->capacity) return _URC_END_OF_STACK;
  int is_interrupted = 0;
  uintptr_t address = _Unwind_GetIPInfo(context, &is_interrupted);
  /* A return address may belong to the next line. The byte before it belongs to the call. */
  trace->frames[trace->count++] = is_interrupted ? address : address - 1;
  return _URC_NO_REASON;
}

/* Writes the address of each call that is under way, the innermost first, and gives their number. */
static uint32_t trace_calls(uintptr_t *frames, uint32_t capacity) {
  struct trace trace = {frames, 0, capacity};
  _Unwind_Backtrace(add_frame, &trace);
  return trace.count;
}

/* It does not return. The failure's frames are those of this call, unless the caller has recorded others. */
static void fail(const char *note) {
  if (!is_searching && !run->frame_count) run->frame_count = trace_calls(run->frames, MAX_FRAMES);
  end_run(FAILED, note);
}

/* Set before a call of the error function that its line does not identify. */
unsigned __vj_call;

void __vj_error(void) {
  run->failing_call = __vj_call;
  if (wanted & ERROR) fail(0);
  end_run(STOPPED, 0);
}

void __vj_mark(unsigned number) {
  if (number < MAX_MARKS) run->marks[number] = 1;
}

/* UndefinedBehaviorSanitizer. GCC's checks call these handlers, which take the place of libubsan. */

/* The first member of every handler's data. */
struct place { const char *file; uint32_t line, column; };

/* It does not return. The run fails if one of the `faults` is wanted. `place` may be null. */
static void undefined(unsigned faults, const char *what, const struct place *place) {
  if (wanted & faults) fail(what);
  if (is_searching || !place) end_run(UNDEFINED, what);
  char note[MAX_NOTE];
  snprintf(note, sizeof note, "%s (%s:%u)", what, place->file, (unsigned)place->line);
  end_run(UNDEFINED, note);
}

#define UBSAN_HANDLER(name, faults, what) \
  void __ubsan_handle_##name(void *place, ...) { undefined(faults, what, place); }
UBSAN_HANDLER(add_overflow_abort, OVERFLOW, "a signed overflow")
UBSAN_HANDLER(sub_overflow_abort, OVERFLOW, "a signed overflow")
UBSAN_HANDLER(mul_overflow_abort, OVERFLOW, "a signed overflow")
UBSAN_HANDLER(negate_overflow_abort, OVERFLOW, "a signed overflow")
UBSAN_HANDLER(out_of_bounds_abort, INDEX, "an index out of bounds")
UBSAN_HANDLER(vla_bound_not_positive_abort, OTHER_UNDEFINED, "an array size that is not positive")
UBSAN_HANDLER(float_cast_overflow_abort, OTHER_UNDEFINED, "a conversion out of range")
UBSAN_HANDLER(invalid_builtin_abort, OTHER_UNDEFINED, "an invalid argument of a built-in function")
UBSAN_HANDLER(builtin_unreachable, OTHER_UNDEFINED, "a call of __builtin_unreachable")

/* On x86 a misaligned access succeeds, so the run goes on unless this is what it looks for. */
void __ubsan_handle_type_mismatch_v1(void *place, uintptr_t pointer) {
  if (wanted & OTHER_UNDEFINED) fail("a misaligned access");
}

/* Compiled core C calls these two. */
void __vj_undefined(const char *what) { undefined(OTHER_UNDEFINED, what, 0); }
void __vj_invalid(const char *what) { undefined(MEMORY, what, 0); }

struct integer_type { uint16_t kind, info; };
static int is_signed(const struct integer_type *type) { return type->info & 1; }
static unsigned width_of(const struct integer_type *type) { return 1u << (type->info >> 1); }

/* The value of a handler's operand, which comes by reference if it is wider than a pointer.
   Callers ask only for its sign and whether it is small, so one beyond int64_t becomes -1 or INT64_MAX. */
static int64_t value_of(const struct integer_type *type, uintptr_t operand) {
  unsigned width = width_of(type);
  const int64_t *words = (const int64_t *)operand;
  if (width > 64 && is_signed(type) && words[1] < 0) return -1;
  if (width > 64 && (words[1] || words[0] < 0)) return INT64_MAX;

  uint64_t bits = width > 8 * sizeof operand ? (uint64_t)words[0] : operand;
  unsigned unused = width < 64 ? 64 - width : 0;
  if (is_signed(type)) return (int64_t)(bits << unused) >> unused;
  uint64_t value = bits << unused >> unused;
  return MIN(value, INT64_MAX);
}

struct division { struct place place; const struct integer_type *type; };

void __ubsan_handle_divrem_overflow_abort(struct division *division, uintptr_t dividend, uintptr_t divisor) {
  if (value_of(division->type, divisor) != 0) undefined(OVERFLOW, "a signed overflow in a division", &division->place);
  run->crash = CRASH;
  undefined(DIVISION, "a division by zero", &division->place);
}

struct shift { struct place place; const struct integer_type *left_type, *right_type; };

void __ubsan_handle_shift_out_of_bounds_abort(struct shift *shift, uintptr_t left, uintptr_t right) {
  const struct place *place = &shift->place;
  int64_t distance = value_of(shift->right_type, right);
  if (distance < 0) undefined(SHIFT, "a shift by a negative distance", place);
  if (distance >= width_of(shift->left_type)) undefined(SHIFT, "a shift by the width of its type or more", place);
  if (value_of(shift->left_type, left) < 0) undefined(SHIFT, "a left shift of a negative number", place);
  undefined(SHIFT | OVERFLOW, "a signed overflow in a left shift", place);
}

/* AddressSanitizer calls this when it has found an error, before it would print its own report. */
void __asan_on_error(void) {
  static const struct { const char *prefix, *words; } accesses[] = {
      {"heap-buffer-", "outside a heap block"},
      {"stack-buffer-", "outside a local variable"},
      {"dynamic-stack-", "outside a local array"},
      {"global-buffer-", "outside a static variable"},
      {"heap-use-after-free", "of a freed block"},
      {"stack-use-after-", "of a variable whose life has ended"},
      {"use-after-poison", "of a block of no bytes"},
  };
  const char *error = __asan_get_report_description();
  /* The sanitizer stays in the middle of its report, so this process can have no further run. */
  reuses_process = 0;
  if (strstr(error, "overlap")) undefined(INDEX, "a copy between regions that overlap", 0);

  char what[80] = "an invalid memory access";
  const char *access = __asan_get_report_access_type() ? "write" : "read";
  for (unsigned i = 0; i < LENGTH_OF(accesses); i++)
    if (strncmp(error, accesses[i].prefix, strlen(accesses[i].prefix)) == 0)
      snprintf(what, sizeof what, "a %s %s", access, accesses[i].words);
  /* An error of the allocator's, such as "out-of-memory", violates no property. */
  int is_of_the_allocator = strstr(error, "alloc") || strstr(error, "out-of");
  undefined(is_of_the_allocator ? 0 : MEMORY, what, 0);
}

/* Signals */

#ifdef __x86_64__
#define INSTRUCTION_POINTER REG_RIP
#define STACK_POINTER REG_RSP
#else
#define INSTRUCTION_POINTER REG_EIP
#define STACK_POINTER REG_ESP
#endif

static uintptr_t saved_register(void *context, int number) {
  return ((ucontext_t *)context)->uc_mcontext.gregs[number];
}

/* Whether the code is in a loop of nothing but NOPs and a short jump back. */
static int is_in_an_empty_loop(const unsigned char *code) {
  enum { NOP = 0x90, SHORT_JUMP = 0xeb, LENGTH_OF_THE_JUMP = 2 };
  const unsigned char *jump = code;
  while (*jump == NOP) jump++;
  if (*jump != SHORT_JUMP) return 0;
  const unsigned char *target = jump + LENGTH_OF_THE_JUMP + (signed char)jump[1];
  if (target > jump) return 0;
  for (; target < jump; target++)
    if (*target != NOP) return 0;
  return 1;
}

/* GCC puts no hook in an empty endless loop, so a timer looks for one. */
static void on_tick(int number, siginfo_t *info, void *context) {
  enum { STEPS_FOR_THE_WAIT = 1000000 };
  if (!is_in_an_empty_loop((void *)saved_register(context, INSTRUCTION_POINTER))) return;
  run->steps += STEPS_FOR_THE_WAIT;
  run->has_run_long = 1;
  if (wanted & ENDLESS) fail("a loop that never ends");
  end_run(STOPPED, 0);
}

static void on_fault(int number, siginfo_t *info, void *context) {
  enum { NEAR_THE_STACK = 1 << 20, FIRST_PAGE_END = 4096 };
  uintptr_t address = (uintptr_t)info->si_addr;
  uintptr_t stack = saved_register(context, STACK_POINTER);
  run->crash = CRASH;
  if (number == SIGFPE) end_run(CRASHED, "an invalid division");
  if (address - (stack - NEAR_THE_STACK) < 2 * NEAR_THE_STACK) {
    /* Instrumented frames are larger than the program's own, so this fails no run. */
    run->crash = OUT_OF_STACK;
    end_run(CRASHED, "the end of the stack");
  }
  if (!(wanted & MEMORY)) end_run(CRASHED, "a crash by a bad pointer");

  if (address == saved_register(context, INSTRUCTION_POINTER)) {
    /* A call has led to an address without code, from which nothing can be traced. Its return address is on top. */
    uintptr_t return_address = *(uintptr_t *)stack;
    run->frames[run->frame_count++] = return_address - 1;
  }
  /* With SI_KERNEL the processor has not told the address, which then reads as 0. */
  int is_null = info->si_code != SI_KERNEL && address < FIRST_PAGE_END;
  fail(is_null ? "an access through a null pointer" : "an access through an invalid pointer");
}
