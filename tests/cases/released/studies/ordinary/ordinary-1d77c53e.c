#include <assert.h>
#include <stdlib.h>
#include <string.h>

struct pair { int first, second; };

static int half(int number) { return number >> 1; }

int main(void) {
    struct pair *pair = malloc(sizeof *pair);
    if (!pair) return 1;
    memset(pair, 0, sizeof *pair);
    pair->second = half(0) + 1;
    assert(pair->second - pair->first == 4);
    free(pair);
    return 0;
}
