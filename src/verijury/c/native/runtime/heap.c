/* Allocation, and the blocks that a run leaves behind.

   Allocation never fails here, so a run that would need too much is given up. Blocks are remembered so that the
   next run in this process starts with none. */
enum { MAX_BLOCKS = 1 << 16, ORIGIN_FRAMES = 10 };
static struct block {
  char *start;
  uint32_t size, is_reached, frame_count;
  uintptr_t frames[ORIGIN_FRAMES];
} *blocks;
static unsigned block_count;
static uint64_t allocated;
/* Whether each buffer of bytes that is an input begins at an odd address. */
static int is_skewed;
/* Where the stack ended when the program called exit. After a return from main, it holds nothing. */
static const char *stack_at_exit;
void __asan_poison_memory_region(const volatile void *, size_t);
extern char __data_start[], _end[], *__libc_stack_end;

static void *allocate(uint64_t size, int fill) {
  allocated += size + 64;
  run->steps += size / 64 + 20;
  if (size > INT_MAX || allocated > (searching ? 1 << 24 : 1 << 28) || block_count == MAX_BLOCKS)
    end_run(LIMIT, "an allocation of too much memory");
  /* A harness's object may need more alignment than malloc promises, and that divides its size. */
  uint64_t alignment = size & -size;
  char *start = alignment > 16 ? aligned_alloc(alignment < 4096 ? alignment : 4096, size) : malloc(size);
  if (!start) end_run(LIMIT, "an allocation of too much memory");
  /* The sanitizer would let a block of no bytes have one. */
  if (!size) __asan_poison_memory_region(start, 1);
  if (in_process || wanted & (LOST | UNFREED | ENDLESS)) {
    struct block *block = &blocks[block_count++];
    block->start = start;
    block->size = size;
    block->is_reached = 0;
    if (!searching) block->frame_count = trace_calls(block->frames, ORIGIN_FRAMES);
  }
  return memset(start, fill, size);
}

void *__vj_malloc(size_t size) { return allocate(size, (char)__vj_pattern); }

void *__vj_calloc(size_t count, size_t size) {
  return allocate((count | size) > INT_MAX ? UINT32_MAX : (uint64_t)count * size, 0);
}

static size_t size_of(char *start) {
  if (!__sanitizer_get_ownership(start)) undefined(MEMORY, "a free of what is not an allocated block", 0);
  size_t size = __sanitizer_get_allocated_size(start);
  return size - (size == 1 && __asan_address_is_poisoned(start));
}

/* A harness's buffer of bytes, before it is filled. */
void *__vj_skewed(void *block) { return is_skewed ? (char *)__vj_malloc(size_of(block) + 1) + 1 : block; }

void __vj_free(void *start) {
  if (!start) return;
  size_of(start);
  for (unsigned i = block_count; i--;)
    if (blocks[i].start == start) {
      blocks[i] = blocks[--block_count];
      break;
    }
  free(start);
}

void *__vj_realloc(void *old, size_t size) {
  if (old && !size) __vj_stub("realloc with size 0");
  size_t kept = old ? size_of(old) : 0;
  void *block = __vj_malloc(size);
  if (old) memcpy(block, old, kept < size ? kept : size);
  __vj_free(old);
  return block;
}

/* Any bytes that look like a pointer into a block, or just past it, count as one. */
static void reach_from(const char *start, const char *end, uintptr_t low, uintptr_t high, unsigned *found, unsigned *count) {
  typedef uintptr_t __attribute__((aligned(1), may_alias)) word;
  for (; start + sizeof(word) <= end; start++) {
    uintptr_t value = *(const word *)start;
    for (unsigned i = 0; value >= low && value <= high && i < block_count; i++, run->steps += i % 16 == 0)
      if (!blocks[i].is_reached && value - (uintptr_t)blocks[i].start <= blocks[i].size)
        blocks[found[(*count)++] = i].is_reached = 1;
  }
}

static void check_blocks(void) {
  uintptr_t low = UINTPTR_MAX, high = 0;
  if (!block_count || !(wanted & (LOST | UNFREED)) || run->ending != RUNNING) return;
  unsigned found[block_count], count = 0;
  for (unsigned i = 0; i < block_count; i++) {
    uintptr_t start = (uintptr_t)blocks[i].start;
    if (start < low) low = start;
    if (start + blocks[i].size > high) high = start + blocks[i].size;
  }
  if (!(wanted & UNFREED)) {
    run->steps += (_end - __data_start) / 16;
    reach_from(__data_start, _end, low, high, found, &count);
    if (stack_at_exit) reach_from(stack_at_exit, __libc_stack_end, low, high, found, &count);
    for (unsigned i = 0; i < count; i++)
      reach_from(blocks[found[i]].start, blocks[found[i]].start + blocks[found[i]].size, low, high, found, &count);
  }
  for (unsigned i = 0; i < block_count; i++) {
    if (blocks[i].is_reached) continue;
    if (!searching) memcpy(run->frames, blocks[i].frames, (run->frame_count = blocks[i].frame_count) * sizeof *run->frames);
    fail(wanted & UNFREED ? "a block from here that is never freed" : "a block from here to which no pointer is left");
  }
}

/* SV-COMP's labels disagree on whether a block is lost that only a variable of main points to. So it is not failed. */
void __vj_leave_main(int *unused) {
  stack_at_exit = __builtin_frame_address(0);
  check_blocks();
  wanted &= ~LOST;
}

void __vj_exit(int status) {
  stack_at_exit = __builtin_frame_address(0);
  run->has_finished = 1;
  if (!in_process) exit(status);
  check_blocks();
  end_run(STOPPED, 0);
}
