// valid-memsafety=true
#include <stddef.h>
struct link { struct link *next; };
struct item { int value; struct link link; };
#define ITEM(at) ((struct item *) ((char *) (at) - offsetof(struct item, link)))
int main(void) {
  struct link head;
  struct item only = {3, {&head}};
  head.next = &only.link;
  int sum = 0;
  for (struct item *item = ITEM(head.next); &item->link != &head; item = ITEM(item->link.next)) sum += item->value;
  return sum;
}
