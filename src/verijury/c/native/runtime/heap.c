/* Allocation, and the blocks that a run leaves behind.

   Allocation never fails here, so a run that would need too much is given up. Blocks are remembered to find leaks and
   cycles, and so that the next run in this process starts with none. */

enum { MAX_BLOCKS = 1 << 16, ORIGIN_FRAMES = 10 };
/* The most bytes that one run may allocate in all. Each block counts BLOCK_OVERHEAD more than its size. */
enum { MOST_IN_A_SEARCH = 1 << 24, MOST_IN_A_REPLAY = 1 << 28, BLOCK_OVERHEAD = 64 };
/* An allocation is charged as so many steps, and as one more for each BYTES_PER_STEP that it fills. */
enum { STEPS_PER_BLOCK = 20, BYTES_PER_STEP = 64 };
enum { MALLOC_ALIGNMENT = 16, LARGEST_ALIGNMENT = 4096 };

static struct block {
  char *start;
  uint32_t size;
  uint32_t is_reached;
  uint32_t frame_count;
  uintptr_t frames[ORIGIN_FRAMES]; /* in a replay, the calls that allocated it */
} *blocks;
static unsigned block_count;
static uint64_t bytes_allocated;
/* Whether each buffer of bytes that is an input begins at an odd address. */
static int is_skewed;
/* Where the stack ended when the program called exit. It is null after a return from main, when no frame is left. */
static const char *stack_at_exit;

static void remember_block(char *start, uint32_t size) {
  struct block *block = &blocks[block_count++];
  block->start = start;
  block->size = size;
  block->is_reached = 0;
  if (!is_searching) block->frame_count = trace_calls(block->frames, ORIGIN_FRAMES);
}

static void *allocate(uint64_t size, int fill) {
  bytes_allocated += size + BLOCK_OVERHEAD;
  run->steps += STEPS_PER_BLOCK + size / BYTES_PER_STEP;
  uint64_t most = is_searching ? MOST_IN_A_SEARCH : MOST_IN_A_REPLAY;
  if (size > INT_MAX || bytes_allocated > most || block_count == MAX_BLOCKS)
    end_run(LIMIT, "an allocation of too much memory");

  /* A harness's object may need more alignment than malloc promises. Its alignment divides its size. */
  uint64_t largest_power_of_2_in_size = size & -size;
  uint64_t alignment = MIN(largest_power_of_2_in_size, LARGEST_ALIGNMENT);
  char *start = alignment > MALLOC_ALIGNMENT ? aligned_alloc(alignment, size) : malloc(size);
  if (!start) end_run(LIMIT, "an allocation of too much memory");
  /* The sanitizer would let a block of no bytes have one. */
  if (!size) __asan_poison_memory_region(start, 1);
  if (reuses_process || (wanted & (LOST | UNFREED | ENDLESS))) remember_block(start, size);
  return memset(start, fill, size);
}

void *__vj_malloc(size_t size) { return allocate(size, (char)__vj_pattern); }

void *__vj_calloc(size_t count, size_t size) {
  /* The product could wrap. Any size beyond INT_MAX ends the run. */
  if (count > INT_MAX || size > INT_MAX) return allocate(UINT32_MAX, 0);
  return allocate((uint64_t)count * size, 0);
}

static void require_a_block(const char *start) {
  if (!__sanitizer_get_ownership(start)) undefined(MEMORY, "a free of what is not an allocated block", 0);
}

static size_t size_of_block(const char *start) {
  require_a_block(start);
  size_t size = __sanitizer_get_allocated_size(start);
  int is_empty = size == 1 && __asan_address_is_poisoned(start);
  return is_empty ? 0 : size;
}

/* A harness passes each buffer of bytes through this before it fills it. */
void *__vj_skewed(void *block) {
  if (!is_skewed) return block;
  char *larger = __vj_malloc(size_of_block(block) + 1);
  return larger + 1;
}

void __vj_free(void *start) {
  if (!start) return;
  require_a_block(start);
  for (unsigned i = block_count; i > 0; i--) {
    if (blocks[i - 1].start == start) {
      blocks[i - 1] = blocks[--block_count];
      break;
    }
  }
  free(start);
}

/* It always moves the block, so that any use of the old pointer shows. */
void *__vj_realloc(void *old, size_t size) {
  if (old && !size) __vj_stub("realloc with size 0");
  size_t old_size = old ? size_of_block(old) : 0;
  void *block = __vj_malloc(size);
  if (old) memcpy(block, old, MIN(old_size, size));
  __vj_free(old);
  return block;
}

/* Leaks */

struct marking {
  uintptr_t lowest, highest; /* every block lies between these addresses */
  unsigned *reached;         /* the numbers of the blocks that have been reached, in that order */
  unsigned reached_count;
};

/* Marks the blocks to which the memory from `start` to `end` points.
   Any bytes that look like a pointer into a block, or just past it, count as one, which errs on the safe side. */
static void mark_from(const char *start, const char *end, struct marking *marking) {
  typedef uintptr_t __attribute__((aligned(1), may_alias)) unaligned_word;
  enum { BLOCKS_PER_STEP = 16 };
  for (; start + sizeof(unaligned_word) <= end; start++) {
    uintptr_t value = *(const unaligned_word *)start;
    if (value < marking->lowest || value > marking->highest) continue;
    run->steps += block_count / BLOCKS_PER_STEP;
    for (unsigned i = 0; i < block_count; i++) {
      uintptr_t offset = value - (uintptr_t)blocks[i].start;
      if (blocks[i].is_reached || offset > blocks[i].size) continue;
      blocks[i].is_reached = 1;
      marking->reached[marking->reached_count++] = i;
    }
  }
}

/* From the static variables and the live frames, and then from each block that has been reached. */
static void mark_reachable_blocks(void) {
  enum { SCANNED_BYTES_PER_STEP = 16 };
  unsigned reached[block_count];
  struct marking marking = {.lowest = UINTPTR_MAX, .highest = 0, .reached = reached};
  for (unsigned i = 0; i < block_count; i++) {
    uintptr_t start = (uintptr_t)blocks[i].start;
    marking.lowest = MIN(marking.lowest, start);
    marking.highest = MAX(marking.highest, start + blocks[i].size);
  }
  run->steps += (_end - __data_start) / SCANNED_BYTES_PER_STEP;
  mark_from(__data_start, _end, &marking);
  if (stack_at_exit) mark_from(stack_at_exit, __libc_stack_end, &marking);
  for (unsigned i = 0; i < marking.reached_count; i++) {
    const struct block *block = &blocks[reached[i]];
    mark_from(block->start, block->start + block->size, &marking);
  }
}

/* At the end of the program. A leak is reported at the place where its block was allocated. */
static void check_for_leaks(void) {
  if (!block_count || !(wanted & (LOST | UNFREED)) || run->ending != RUNNING) return;
  if (!(wanted & UNFREED)) mark_reachable_blocks();
  for (unsigned i = 0; i < block_count; i++) {
    const struct block *block = &blocks[i];
    if (block->is_reached) continue;
    if (!is_searching) {
      run->frame_count = block->frame_count;
      memcpy(run->frames, block->frames, block->frame_count * sizeof *run->frames);
    }
    if (wanted & UNFREED) fail("a block from here that is never freed");
    fail("a block from here to which no pointer is left");
  }
}

/* SV-COMP's labels disagree on whether a block is lost that only a variable of main points to. So under its rules, the
   last look for lost blocks is taken here, while those variables are alive. */
void __vj_leave_main(int *unused) {
  stack_at_exit = __builtin_frame_address(0);
  check_for_leaks();
  wanted &= ~LOST;
}

void __vj_exit(int status) {
  stack_at_exit = __builtin_frame_address(0);
  run->has_finished = 1;
  /* The real exit runs the program's handlers and destructors, and check_for_leaks as one of the handlers. */
  if (!reuses_process) exit(status);
  check_for_leaks();
  end_run(STOPPED, 0);
}
