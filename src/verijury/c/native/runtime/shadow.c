/* The bits of memory that have no value, as core C with the checks of defined-behaviour reports them.

   Each byte of memory has a shadow byte, in which a 1 stands for such a bit. The shadow bytes are kept in a hash table
   of pages. Memory without a page counts as initialised, so a table that is full can only hide a fault.

   A reproducer has this file too, so it uses no header, and begins every name of its own with __vj_ or __VJ_. */
enum { __VJ_PAGE_SIZE = 1024, __VJ_MAX_PAGES = 1 << 17, __VJ_BUCKETS = 1 << 12 };
/* No object of a run is longer; see MOST_IN_A_REPLAY in heap.c. */
enum { __VJ_LONGEST_OBJECT = 1 << 28 };

/* A page goes by its index in `pages`, where 0 stands for none. */
struct __vj_page {
  __UINTPTR_TYPE__ number; /* its address, divided by the size of a page */
  unsigned next;           /* in its bucket */
  unsigned char unset[__VJ_PAGE_SIZE];
};
static struct __vj_shadow {
  unsigned first[__VJ_BUCKETS];
  struct __vj_page pages[__VJ_MAX_PAGES];
} *__vj_shadow;
/* The pages 1 to this are in use. To lower it drops the others, although `first` may still name them. */
static unsigned __vj_last_page;

void __vj_undefined(const char *what);
extern __SIZE_TYPE__ __sanitizer_get_allocated_size(const volatile void *);
extern int __sanitizer_get_ownership(const volatile void *);

/* The first page of the bucket for a page's number. It is cleared if it has been dropped, or reused elsewhere since. */
static unsigned *__vj_bucket_of(__UINTPTR_TYPE__ number) {
  unsigned bucket = number % __VJ_BUCKETS;
  unsigned *first = &__vj_shadow->first[bucket];
  if (*first > __vj_last_page || __vj_shadow->pages[*first].number % __VJ_BUCKETS != bucket) *first = 0;
  return first;
}

/* Null if the byte has no page. With `is_needed`, a page is added if there is room. */
static unsigned char *__vj_shadow_byte(const void *place, unsigned long offset, int is_needed) {
  __UINTPTR_TYPE__ address = (__UINTPTR_TYPE__)place + offset;
  __UINTPTR_TYPE__ number = address / __VJ_PAGE_SIZE;
  struct __vj_page *pages = __vj_shadow->pages;
  unsigned *first = __vj_bucket_of(number);
  unsigned page = *first;
  while (page && pages[page].number != number) page = pages[page].next;
  if (!page && is_needed && __vj_last_page + 1 < __VJ_MAX_PAGES) {
    page = ++__vj_last_page;
    pages[page] = (struct __vj_page){.number = number, .next = *first};
    *first = page;
  }
  return page ? &pages[page].unset[address % __VJ_PAGE_SIZE] : 0;
}

static void __vj_put(const void *place, unsigned long offset, unsigned char unset) {
  unsigned char *shadow = __vj_shadow_byte(place, offset, unset != 0);
  if (shadow) *shadow = unset;
}

static unsigned char __vj_get(const void *place, unsigned long offset) {
  unsigned char *shadow = __vj_shadow_byte(place, offset, 0);
  return shadow ? *shadow : 0;
}

/* An access to anything else is a fault of memory, which the access itself shows. */
static int __vj_may_be_an_object(const void *place, unsigned long size) { return place && size <= __VJ_LONGEST_OBJECT; }

/* The primitives that core C calls. `bits` is a mask for each byte. */

void __vj_all_set(void) { __vj_last_page = 0; }

void __vj_unset(const void *place, unsigned long size) {
  if (!__vj_may_be_an_object(place, size)) return;
  while (size--) __vj_put(place, size, 0xff);
}

void __vj_set(const void *place, unsigned long size, int bits) {
  if (!__vj_may_be_an_object(place, size)) return;
  while (size--) __vj_put(place, size, __vj_get(place, size) & ~bits);
}

void __vj_read(const void *place, unsigned long size, int bits) {
  while (size--)
    if (__vj_get(place, size) & bits) __vj_undefined("a use of memory that is not initialised");
}

/* As memmove does, it copies in the direction that is right for regions that overlap. */
void __vj_copied(const void *to, const void *from, unsigned long size) {
  if (!__vj_may_be_an_object(to, size)) return;
  int is_forwards = (__UINTPTR_TYPE__)to < (__UINTPTR_TYPE__)from;
  for (unsigned long done = 0; done < size; done++) {
    unsigned long offset = is_forwards ? done : size - 1 - done;
    __vj_put(to, offset, __vj_get(from, offset));
  }
}

/* A copy of a number that is wider than a byte. A prover takes that for a use, but no run fails on it. */
void __vj_moved(const void *to, const void *from, unsigned long size) { __vj_copied(to, from, size); }

/* These two stand before and after a call of realloc. Afterwards the old block's size could no longer be asked. */
static unsigned long __vj_old_size;

void __vj_resizing(const void *old) {
  __vj_old_size = __sanitizer_get_ownership(old) ? __sanitizer_get_allocated_size(old) : 0;
}

void __vj_resized(const void *block, const void *old, unsigned long size) {
  __vj_unset(block, size);
  if (old) __vj_copied(block, old, __vj_old_size < size ? __vj_old_size : size);
}
