/* Failures: the error function, and what the sanitizers report. One that is wanted fails the run. */
#include <unwind.h>

struct trace { uintptr_t *frames; uint32_t count, room; };

static _Unwind_Reason_Code add_frame(struct _Unwind_Context *context, void *argument) {
  struct trace *trace = argument;
  int is_exact = 0;
  if (trace->count == trace->room) return _URC_END_OF_STACK;
  uintptr_t next = _Unwind_GetIPInfo(context, &is_exact);
  trace->frames[trace->count++] = next - !is_exact;
  return _URC_NO_REASON;
}

static uint32_t trace_calls(uintptr_t *frames, uint32_t room) {
  struct trace trace = {frames, 0, room};
  _Unwind_Backtrace(add_frame, &trace);
  return trace.count;
}

static void fail(const char *what) {
  if (!searching && !run->frame_count) run->frame_count = trace_calls(run->frames, MAX_FRAMES);
  end_run(FAILED, what);
}

/* Set by a call of the error function that its line does not identify. */
unsigned __vj_call;

void __vj_error(void) {
  run->failing_call = __vj_call;
  if (wanted & ERROR) fail(0);
  end_run(STOPPED, 0);
}

void __vj_mark(unsigned number) { if (number < MAX_MARKS) run->marks[number] = 1; }

/* The first member of every UBSan descriptor. */
struct place { const char *file; uint32_t line, column; };

static void undefined(unsigned kinds, const char *what, const struct place *place) {
  char note[sizeof run->note];
  if (wanted & kinds) fail(what);
  if (!searching && place) snprintf(note, sizeof note, "%s (%s:%u)", what, place->file, (unsigned)place->line);
  end_run(UNDEFINED, searching || !place ? what : note);
}

#define UBSAN(name, kinds, what) void __ubsan_handle_##name(void *place, ...) { undefined(kinds, what, place); }
UBSAN(add_overflow_abort, OVERFLOW, "a signed overflow")
UBSAN(sub_overflow_abort, OVERFLOW, "a signed overflow")
UBSAN(mul_overflow_abort, OVERFLOW, "a signed overflow")
UBSAN(negate_overflow_abort, OVERFLOW, "a signed overflow")
UBSAN(out_of_bounds_abort, INDEX, "an index out of bounds")
UBSAN(vla_bound_not_positive_abort, OTHER_UNDEFINED, "an array size that is not positive")
UBSAN(float_cast_overflow_abort, OTHER_UNDEFINED, "a conversion out of range")
UBSAN(invalid_builtin_abort, OTHER_UNDEFINED, "an invalid argument of a built-in function")
UBSAN(builtin_unreachable, OTHER_UNDEFINED, "a call of __builtin_unreachable")

/* On x86 the access succeeds, so the run goes on unless this is what it looks for. */
void __ubsan_handle_type_mismatch_v1(void *place, uintptr_t pointer) {
  if (wanted & OTHER_UNDEFINED) fail("a misaligned access");
}

/* Compiled core C calls these two. */
void __vj_undefined(const char *what) { undefined(OTHER_UNDEFINED, what, 0); }
void __vj_invalid(const char *what) { undefined(MEMORY, what, 0); }

/* The lowest bit of `info` says that the type is signed, and the rest is the logarithm of its width. */
struct type { uint16_t kind, info; };
struct operation { struct place place; const struct type *types[2]; };

static unsigned width_of(const struct type *type) { return 1u << (type->info >> 1); }

/* A value that is wider than a pointer comes by reference. Of 128 bits, only the sign and being small are kept. */
static int64_t operand(const struct type *type, uintptr_t handle) {
  unsigned width = width_of(type), spare = width < 64 ? 64 - width : 0;
  const int64_t *wide = (const int64_t *)handle;
  if (width > 64 && (wide[1] || wide[0] < 0)) return wide[1] < 0 && type->info & 1 ? -1 : INT64_MAX;
  uint64_t bits = width > 8 * sizeof handle ? *wide : handle;
  if (type->info & 1) return (int64_t)(bits << spare) >> spare;
  return bits << spare >> spare > INT64_MAX ? INT64_MAX : bits << spare >> spare;
}

void __ubsan_handle_divrem_overflow_abort(struct operation *data, uintptr_t left, uintptr_t right) {
  if (operand(data->types[0], right)) undefined(OVERFLOW, "a signed overflow in a division", &data->place);
  run->crash = CRASH;
  undefined(DIVISION, "a division by zero", &data->place);
}

void __ubsan_handle_shift_out_of_bounds_abort(struct operation *data, uintptr_t left, uintptr_t right) {
  int64_t distance = operand(data->types[1], right);
  if (distance < 0) undefined(SHIFT, "a shift by a negative distance", &data->place);
  if (distance >= width_of(data->types[0])) undefined(SHIFT, "a shift by the width of its type or more", &data->place);
  if (operand(data->types[0], left) < 0) undefined(SHIFT, "a left shift of a negative number", &data->place);
  undefined(SHIFT | OVERFLOW, "a signed overflow in a left shift", &data->place);
}

const char *__asan_get_report_description(void);
int __asan_get_report_access_type(void);

void __asan_on_error(void) {
  static const char *const known[][2] = {
      {"heap-buffer-", "outside a heap block"},      {"stack-buffer-", "outside a local variable"},
      {"dynamic-stack-", "outside a local array"},   {"global-buffer-", "outside a static variable"},
      {"heap-use-after-free", "of a freed block"},   {"stack-use-after-", "of a variable whose life has ended"},
      {"use-after-poison", "of a block of no bytes"}};
  const char *name = __asan_get_report_description();
  char what[80] = "an invalid memory access";
  in_process = 0;
  for (unsigned i = 0; i < sizeof known / sizeof *known; i++)
    if (!strncmp(name, known[i][0], strlen(known[i][0])))
      snprintf(what, sizeof what, "a %s %s", __asan_get_report_access_type() ? "write" : "read", known[i][1]);
  if (strstr(name, "overlap")) undefined(INDEX, "a copy between regions that overlap", 0);
  undefined(strstr(name, "alloc") || strstr(name, "out-of") ? 0 : MEMORY, what, 0);
}

static uintptr_t register_of(void *context, int is_stack) {
#ifdef __x86_64__
  return ((ucontext_t *)context)->uc_mcontext.gregs[is_stack ? REG_RSP : REG_RIP];
#else
  return ((ucontext_t *)context)->uc_mcontext.gregs[is_stack ? REG_ESP : REG_EIP];
#endif
}

/* GCC puts no hook in an empty endless loop, so a timer looks for the jump to itself. */
static void on_tick(int number, siginfo_t *info, void *context) {
  const unsigned char *code = (void *)register_of(context, 0);
  int ahead = 0;
  while (code[ahead] == 0x90) ahead++;
  if (code[ahead] != 0xeb || (signed char)code[ahead + 1] > -2) return;
  for (int back = (signed char)code[ahead + 1] + 2; back < 0; back++)
    if (code[ahead + back] != 0x90) return;
  run->steps += 1000000;
  run->has_survived = 1;
  if (wanted & ENDLESS) fail("a loop that never ends");
  end_run(STOPPED, 0);
}

/* Instrumented frames are larger than the program's own, so a stack that has run out proves nothing. */
static void on_fault(int number, siginfo_t *info, void *context) {
  uintptr_t address = (uintptr_t)info->si_addr, stack = register_of(context, 1);
  run->crash = number != SIGFPE && address - (stack - (1 << 20)) < 2 << 20 ? OUT_OF_STACK : CRASH;
  if (number == SIGFPE) end_run(CRASHED, "an invalid division");
  if (run->crash == OUT_OF_STACK) end_run(CRASHED, "the end of the stack");
  if (!(wanted & MEMORY)) end_run(CRASHED, "a crash by a bad pointer");
  /* The calls cannot be traced from an address that has no code. */
  if (address == register_of(context, 0)) run->frames[run->frame_count++] = *(uintptr_t *)stack - 1;
  fail(info->si_code == SI_KERNEL || address >= 4096 ? "an access through an invalid pointer" : "an access through a null pointer");
}
