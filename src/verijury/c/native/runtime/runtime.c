/* The runtime that the program under test is linked with. It takes over before the program's constructors,
   runs the program in worker processes, and reports on standard output, one fact a line. */
#include "runtime.h"

#include "hooks.c"
#include "faults.c"
#include "shadow.c"
#include "heap.c"
#include "cycles.c"
#include "replay.c"
#include "search.c"
#include "races.c"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/time.h>

static void *shared_memory(size_t size) {
  void *memory = mmap(0, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) _exit(70);
  return memory;
}

/* Adds to the sandbox: a worker may start threads but no process. */
static void forbid_fork(void) {
  struct sock_filter code[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
      BPF_JUMP(BPF_JMP | BPF_JEQ, 56, 1, 0),  /* clone on x86-64 */
      BPF_JUMP(BPF_JMP | BPF_JEQ, 120, 0, 3), /* clone on i386 */
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 16),
      BPF_JUMP(BPF_JMP | BPF_JSET, CLONE_THREAD, 1, 0),
      BPF_STMT(BPF_RET, SECCOMP_RET_KILL_PROCESS),
      BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW),
  };
  struct sock_fprog filter = {sizeof code / sizeof *code, code};
  prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter);
}

/* True in the worker. What it prints goes to standard input, which is the null device. */
static int fork_worker(void) {
  pid_t worker = fork();
  if (worker < 0) _exit(70);
  if (worker) return 0;
  dup2(0, 1);
  dup2(0, 2);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  forbid_fork();
  if (wanted & (LOST | UNFREED)) atexit(check_blocks);
  stack_t stack = {.ss_sp = malloc(1 << 16), .ss_size = 1 << 16};
  struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_ONSTACK | SA_NODEFER | SA_SIGINFO};
  sigaltstack(&stack, 0);
  for (const int *number = (int[]){SIGSEGV, SIGBUS, SIGFPE, 0}; *number; number++) sigaction(*number, &action, 0);
  action = (struct sigaction){.sa_sigaction = on_tick, .sa_flags = SA_ONSTACK | SA_NODEFER | SA_SIGINFO | SA_RESTART};
  sigaction(SIGVTALRM, &action, 0);
  setitimer(ITIMER_VIRTUAL, &(struct itimerval){{0, 2000}, {0, 2000}}, 0);
  return 1;
}

static void await_worker(void) {
  int status;
  if (wait(&status) < 0) _exit(70);
  if (run->ending != RUNNING) return;
  /* SIGILL is how __builtin_trap ends a run. */
  int has_trapped = WIFSIGNALED(status) && WTERMSIG(status) == SIGILL;
  int number = WIFSIGNALED(status) && !has_trapped ? WTERMSIG(status) : 0;
  run->has_aborted |= has_trapped;
  run->has_finished |= !has_trapped;
  run->crash = number && number != SIGSYS ? CRASH : 0;
  run->ending = number == SIGSYS ? LIMIT : number ? CRASHED : STOPPED;
  if (number) strcpy(run->note, number == SIGSYS ? "a system call that the sandbox forbids" : "a crash");
}

static void print_input(const char *before, const struct input *input, const char *after) {
  printf("%s%u %u %u %llx%016llx%s", before, input->site, input->size, input->kind,
         (unsigned long long)input->high, (unsigned long long)input->low, after);
}

static void report(const struct run *what) {
  static const char *const endings[] = {"", "stopped", "failed", "undefined", "crashed", "stubbed", "limit"};
  if (what->stub) printf("stub %.200s\n", what->stub);
  if (what->failing_call) printf("call %u\n", what->failing_call);
  if (what->has_finished) printf("finished\n");
  if (what->has_aborted && !what->has_survived && !what->has_finished) printf("aborted\n");
  if (what->crash & wanted && what->ending != FAILED) printf("crash\n");
  if (what->cycle) printf("cycle %u\n", what->cycle - 1);
  for (uint32_t i = 0; i < MAX_MARKS; i++) if (what->marks[i]) printf("mark %u\n", i);
  if (what->note[0]) printf("note %.*s\n", (int)strcspn(what->note, "\n"), what->note);
  for (uint32_t i = 0; i < what->frame_count; i++) printf("frame %lx\n", (unsigned long)what->frames[i]);
  for (uint32_t i = 0; i < what->count; i++) print_input("input ", &what->inputs[i], "\n");
  printf("ending %s\n", endings[what->ending]);
  fflush(stdout);
}

/* The first priority, and the first object on the linker's command line. */
__attribute__((constructor(0))) static void take_over(int count, char **arguments) {
  const char *seed = getenv("VERIJURY_SEED");
  wanted = atoi(getenv("VERIJURY_FAULTS"));
  blocks = shared_memory(MAX_BLOCKS * sizeof *blocks);
  if (wanted & OTHER_UNDEFINED) __vj_shadow = shared_memory(sizeof *__vj_shadow);
  is_skewed = !!getenv("VERIJURY_SKEWED");
  if (!seed) return replay();
  explore(strtoull(seed, 0, 10), strtoull(getenv("VERIJURY_WORK"), 0, 10), !!getenv("VERIJURY_ISOLATED"), arguments);
}
