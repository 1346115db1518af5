// defined-behaviour=false
#include <stdlib.h>
struct node { int value; struct node *next; };
int main(void) {
  struct node *n = malloc(sizeof *n);
  if (!n) return 0;
  n->value = 1;
  return n->next != 0;
}
