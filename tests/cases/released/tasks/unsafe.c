#include "limit.h"
extern unsigned __VERIFIER_nondet_uint(void);
void reach_error(void) {}

int main(void) {
    unsigned x = __VERIFIER_nondet_uint();
    if (x < LIMIT && x + 1 == LIMIT) reach_error();
    return 0;
}
