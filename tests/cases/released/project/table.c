#include <assert.h>

#include "table.h"

/* It is proved only with each of the settings that describe the program. */
int last(const char *cells, int start, int used) {
    note(start);
    assert(stepped(start) == start + 2 && start >= FLOOR && start < 100 && used <= 3);
    return cells[used - 1];
}
