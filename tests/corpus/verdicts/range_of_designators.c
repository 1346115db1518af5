// valid-memsafety=false
int nondet_int(void);
static const signed char slots[8] = {[0 ... 7] = -1, [2] = 0};
int main(void) { int counts[1] = {0}; return counts[slots[nondet_int() & 7]]; }
