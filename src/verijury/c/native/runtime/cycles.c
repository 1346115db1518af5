/* Runs that never end: one comes back to a state that it had, so the inputs since then can be repeated for ever.

   The state is the stack with the saved registers, the program's static variables and its heap. A hash of it is noted
   at ever longer intervals, as in Brent's way of finding a cycle. */

/* build.py renames the program's sections so, and the linker then defines their bounds. */
extern char __start_vj_data[] __attribute__((weak)), __stop_vj_data[] __attribute__((weak));
extern char __start_vj_bss[] __attribute__((weak)), __stop_vj_bss[] __attribute__((weak));

/* The least number of basic blocks between two checkpoints. */
enum { SHORTEST_INTERVAL = 8 };
/* To hash the state is costly, so only so many returns to a checkpoint's basic block are compared with it. */
enum { COMPARISONS_PER_CHECKPOINT = 300 };

static struct {
  uint64_t blocks_entered;
  uint64_t next_checkpoint; /* it is due SHORTEST_INTERVAL blocks after this number */
  /* At the last checkpoint: */
  uint64_t state;
  uintptr_t block;
  uint32_t comparisons_left;
  uint32_t input_count;
} watch;

/* Adds the memory from `start` to `end`, and its address, to a hash. */
static uint64_t hash_memory(uint64_t hash, const char *start, const char *end) {
  typedef uint64_t __attribute__((aligned(1), may_alias)) unaligned_word;
  enum { HASHED_BYTES_PER_STEP = 32 };
  run->steps += (end - start) / HASHED_BYTES_PER_STEP;
  hash = scramble(hash ^ (uintptr_t)start);
  for (; start + sizeof(unaligned_word) <= end; start += sizeof(unaligned_word))
    hash = scramble(hash ^ *(const unaligned_word *)start) + 1;
  for (; start < end; start++) hash = scramble(hash ^ (unsigned char)*start) + 1;
  return hash;
}

static uint64_t hash_state(const char *stack) {
  uint64_t hash = hash_memory(0, stack, __libc_stack_end);
  hash = hash_memory(hash, __start_vj_data, __stop_vj_data);
  hash = hash_memory(hash, __start_vj_bss, __stop_vj_bss);
  for (unsigned i = 0; i < block_count; i++)
    hash = hash_memory(hash, blocks[i].start, blocks[i].start + blocks[i].size);
  return hash;
}

__attribute__((used)) void __vj_watched(const char *stack, uintptr_t block) {
  enter_block(block, (uintptr_t)stack);
  watch.blocks_entered++;
  if (watch.blocks_entered >= watch.next_checkpoint + SHORTEST_INTERVAL) {
    watch.next_checkpoint = watch.blocks_entered + watch.blocks_entered / 2;
    watch.state = hash_state(stack);
    watch.block = block;
    watch.comparisons_left = COMPARISONS_PER_CHECKPOINT;
    watch.input_count = run->input_count;
    return;
  }
  if (block != watch.block || !watch.comparisons_left) return;
  watch.comparisons_left--;
  if (hash_state(stack) == watch.state) {
    run->cycle = watch.input_count + 1;
    fail("a loop that comes back to the same state, and so need never end");
  }
}

/* In a build for termination, __vj_watch takes the place of the hook of each basic block. It pushes the registers that
   outlive a call, so that they are part of the stack, and a 0 that aligns the stack. Then it calls __vj_watched with
   the stack pointer and its own return address. */
#ifdef __x86_64__
__asm__(".text\n"
        ".globl __vj_watch\n"
        "__vj_watch: .cfi_startproc\n"
        "  push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15; push $0\n"
        "  .cfi_adjust_cfa_offset 56\n"
        "  mov %rsp, %rdi; mov 56(%rsp), %rsi; call __vj_watched\n"
        "  add $56, %rsp; ret\n"
        ".cfi_endproc");
#else
__asm__(".text\n"
        ".globl __vj_watch\n"
        "__vj_watch: .cfi_startproc\n"
        "  push %ebp; push %ebx; push %esi; push %edi; push $0\n"
        "  mov %esp, %eax; pushl 20(%esp); push %eax\n"
        "  .cfi_adjust_cfa_offset 28\n"
        "  call __vj_watched\n"
        "  add $28, %esp; ret\n"
        ".cfi_endproc");
#endif
