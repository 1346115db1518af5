/* The bits of memory that have no value, as core C with the checks of defined-behaviour reports them.
   A reproducer has this file too, so it uses no header. Memory that it cannot keep track of counts as initialised. */
enum { __VJ_PAGE = 1024, __VJ_PAGES = 1 << 17, __VJ_BUCKETS = 1 << 12 };
static struct __vj_shadow {
  unsigned first[__VJ_BUCKETS];
  struct __vj_page { __UINTPTR_TYPE__ number; unsigned next; unsigned char unset[__VJ_PAGE]; } pages[__VJ_PAGES];
} *__vj_shadow;
/* The pages 1 to this are in use. To lower it drops the others, although `first` may still name them. */
static unsigned __vj_last_page;
void __vj_undefined(const char *what);

static unsigned char *__vj_bits_at(const void *place, unsigned long offset, int is_needed) {
  __UINTPTR_TYPE__ address = (__UINTPTR_TYPE__)place + offset, number = address / __VJ_PAGE;
  struct __vj_page *pages = __vj_shadow->pages;
  unsigned *first = &__vj_shadow->first[number % __VJ_BUCKETS];
  if (*first > __vj_last_page || (pages[*first].number - number) % __VJ_BUCKETS) *first = 0;
  unsigned page = *first;
  while (page && pages[page].number != number) page = pages[page].next;
  if (!page && is_needed && __vj_last_page + 1 < __VJ_PAGES) {
    page = ++__vj_last_page;
    pages[page] = (struct __vj_page){number, *first, {0}};
    *first = page;
  }
  return page ? &pages[page].unset[address % __VJ_PAGE] : 0;
}

static void __vj_put(const void *place, unsigned long offset, unsigned char unset) {
  unsigned char *bits = __vj_bits_at(place, offset, unset);
  if (bits) *bits = unset;
}

static unsigned char __vj_get(const void *place, unsigned long offset) {
  unsigned char *bits = __vj_bits_at(place, offset, 0);
  return bits ? *bits : 0;
}

/* No object of a run is longer, so such a length is a fault of memory, which the access itself shows. */
static unsigned long __vj_length(const void *place, unsigned long size) { return place && size <= 1 << 28 ? size : 0; }

void __vj_all_set(void) { __vj_last_page = 0; }

void __vj_unset(const void *place, unsigned long size) {
  for (size = __vj_length(place, size); size--;) __vj_put(place, size, 0xff);
}

void __vj_set(const void *place, unsigned long size, int bits) {
  for (size = __vj_length(place, size); size--;) __vj_put(place, size, __vj_get(place, size) & ~bits);
}

void __vj_read(const void *place, unsigned long size, int bits) {
  while (size--)
    if (__vj_get(place, size) & bits) __vj_undefined("a use of memory that is not initialised");
}

void __vj_copied(const void *to, const void *from, unsigned long size) {
  size = __vj_length(to, size);
  for (unsigned long done = 0; done < size; done++) {
    unsigned long offset = (__UINTPTR_TYPE__)to < (__UINTPTR_TYPE__)from ? done : size - 1 - done;
    __vj_put(to, offset, __vj_get(from, offset));
  }
}

void __vj_moved(const void *to, const void *from, unsigned long size) { __vj_copied(to, from, size); }

extern __SIZE_TYPE__ __sanitizer_get_allocated_size(const volatile void *);
extern int __sanitizer_get_ownership(const volatile void *);
static unsigned long __vj_old_size;
void __vj_resizing(const void *old) { __vj_old_size = __sanitizer_get_ownership(old) ? __sanitizer_get_allocated_size(old) : 0; }

void __vj_resized(const void *block, const void *old, unsigned long size) {
  __vj_unset(block, size);
  if (old) __vj_copied(block, old, __vj_old_size < size ? __vj_old_size : size);
}
