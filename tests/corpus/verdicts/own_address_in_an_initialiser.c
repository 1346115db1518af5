// assertions=true
#include <assert.h>
struct ring { struct ring *next; int n; };
static struct ring *same(struct ring *r) { return r; }
int main(void) { struct ring r = {same(&r), 1}; assert(r.next->n == 1); return 0; }
