// valid-memsafety=false
#include <stddef.h>
int nondet_int(void);
struct item { int value; struct item *link; };
int main(void) {
  struct item item = {0};
  struct item **link = nondet_int() == 77 ? 0 : &item.link;
  struct item *found = (struct item *) ((char *) link - offsetof(struct item, link));
  return found->value;
}
