/* The runtime that the program under test is linked with. execute.py starts it and reads its report.

   It takes over before the program's constructors. The first process never runs the program. It forks workers that
   do, and it reads what became of each run from shared memory.

   Its settings are in the environment:

     VERIJURY_FAULTS    the faults that fail a run, as a sum of `enum fault`
     VERIJURY_SKEWED    if set, a harness's buffers of bytes lie at odd addresses
     VERIJURY_SEED      if set, it searches with this seed, and otherwise it replays
     VERIJURY_WORK      the most work that a search may do
     VERIJURY_ISOLATED  if set, each run of a search has a process of its own
     VERIJURY_CORPUS    if set, no failure ends a search, and it reports the runs that covered something new

   The file "inputs" has the inputs for replay.c, or the program's constants for search.c.

   The report goes to standard output. Each line has a key and its values, and the last is the `ending`. */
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

/* EX_SOFTWARE of sysexits.h. The runtime ends with it, and without a report, if the system refuses it something. */
enum { CANNOT_GO_ON = 70 };
enum { CLONE_ON_X86_64 = 56, CLONE_ON_I386 = 120 };
enum { SIGNAL_STACK_SIZE = 1 << 16, TICK_MICROSECONDS = 2000 };

/* It starts as zeros, costs nothing until it is touched, and is not among the static variables that a search resets. */
static void *shared_memory(size_t size) {
  void *memory = mmap(0, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) _exit(CANNOT_GO_ON);
  return memory;
}

/* Adds to the sandbox: a worker may start threads but no process.
   A jump says how many instructions to skip if its test holds, and how many if not. */
static void forbid_fork(void) {
  struct sock_filter code[] = {
      /* Allow any call but clone. */
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ, CLONE_ON_X86_64, 1, 0),
      BPF_JUMP(BPF_JMP | BPF_JEQ, CLONE_ON_I386, 0, 3),
      /* Allow a clone whose flags ask for a thread. */
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[0])),
      BPF_JUMP(BPF_JMP | BPF_JSET, CLONE_THREAD, 1, 0),
      BPF_STMT(BPF_RET, SECCOMP_RET_KILL_PROCESS),
      BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW),
  };
  struct sock_fprog filter = {LENGTH_OF(code), code};
  prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter);
}

/* The handlers have a stack of their own, as the program's may have run out. They may end the run by a jump and never
   return, so SA_NODEFER keeps their signal unblocked for the next run. */
static void handle_signals(void) {
  stack_t stack = {.ss_sp = malloc(SIGNAL_STACK_SIZE), .ss_size = SIGNAL_STACK_SIZE};
  sigaltstack(&stack, 0);

  struct sigaction fault = {.sa_sigaction = on_fault, .sa_flags = SA_ONSTACK | SA_NODEFER | SA_SIGINFO};
  sigaction(SIGSEGV, &fault, 0);
  sigaction(SIGBUS, &fault, 0);
  sigaction(SIGFPE, &fault, 0);

  struct sigaction tick = {.sa_sigaction = on_tick, .sa_flags = SA_ONSTACK | SA_NODEFER | SA_SIGINFO | SA_RESTART};
  struct timeval period = {.tv_usec = TICK_MICROSECONDS};
  sigaction(SIGVTALRM, &tick, 0);
  setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_interval = period, .it_value = period}, 0);
}

/* True in the worker, and false in its parent. */
static int fork_worker(void) {
  pid_t worker = fork();
  if (worker < 0) _exit(CANNOT_GO_ON);
  if (worker) return 0;
  /* Standard input is the null device. What the program prints goes there, so that it cannot forge a report. */
  dup2(STDIN_FILENO, STDOUT_FILENO);
  dup2(STDIN_FILENO, STDERR_FILENO);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  forbid_fork();
  if (wanted & (LOST | UNFREED)) atexit(check_for_leaks);
  handle_signals();
  return 1;
}

/* If the worker ended without recording an ending, its status tells it. */
static void await_worker(void) {
  int status;
  if (wait(&status) < 0) _exit(CANNOT_GO_ON);
  if (run->ending != RUNNING) return;

  int killer = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
  run->ending = STOPPED;
  run->crash = 0;
  if (killer == SIGILL) {
    /* That is how __builtin_trap ends a run. */
    run->has_aborted = 1;
    return;
  }
  run->has_finished = 1;
  if (killer == SIGSYS) {
    run->ending = LIMIT;
    strcpy(run->note, "a system call that the sandbox forbids");
  } else if (killer) {
    run->ending = CRASHED;
    run->crash = CRASH;
    strcpy(run->note, "a crash");
  }
}

static void print_input(const char *before, const struct input *input, const char *after) {
  printf("%s%u %u %u %llx%016llx%s", before, input->site, input->size, input->kind,
         (unsigned long long)input->high, (unsigned long long)input->low, after);
}

static void report(const struct run *reported) {
  static const char *const endings[] = {
      [RUNNING] = "",        [STOPPED] = "stopped", [FAILED] = "failed", [UNDEFINED] = "undefined",
      [CRASHED] = "crashed", [STUBBED] = "stubbed", [LIMIT] = "limit",
  };
  if (reported->stub) printf("stub %.200s\n", reported->stub);
  if (reported->failing_call) printf("call %u\n", reported->failing_call);
  if (reported->has_finished) printf("finished\n");
  if (reported->has_aborted && !reported->has_run_long && !reported->has_finished) printf("aborted\n");
  if ((reported->crash & wanted) && reported->ending != FAILED) printf("crash\n");
  if (reported->cycle) printf("cycle %u\n", reported->cycle - 1);
  for (uint32_t mark = 0; mark < MAX_MARKS; mark++)
    if (reported->marks[mark]) printf("mark %u\n", mark);
  /* A note may quote a file's name, which may have a line break. */
  if (reported->note[0]) printf("note %.*s\n", (int)strcspn(reported->note, "\n"), reported->note);
  for (uint32_t i = 0; i < reported->frame_count; i++) printf("frame %lx\n", (unsigned long)reported->frames[i]);
  for (uint32_t i = 0; i < reported->input_count; i++) print_input("input ", &reported->inputs[i], "\n");
  printf("ending %s\n", endings[reported->ending]);
  fflush(stdout);
}

/* It has the first priority, and is in the first object on the linker's command line. It returns only in a worker,
   which then goes on to the program's own constructors and its main. */
__attribute__((constructor(0))) static void take_over(int argument_count, char **arguments) {
  wanted = atoi(getenv("VERIJURY_FAULTS"));
  is_skewed = getenv("VERIJURY_SKEWED") != 0;
  blocks = shared_memory(MAX_BLOCKS * sizeof *blocks);
  if (wanted & OTHER_UNDEFINED) __vj_shadow = shared_memory(sizeof *__vj_shadow);

  const char *seed = getenv("VERIJURY_SEED");
  if (!seed) return replay();
  uint64_t most_work = strtoull(getenv("VERIJURY_WORK"), 0, 10);
  int is_isolated = getenv("VERIJURY_ISOLATED") != 0;
  makes_corpus = getenv("VERIJURY_CORPUS") != 0;
  explore(strtoull(seed, 0, 10), most_work, is_isolated, arguments);
}
