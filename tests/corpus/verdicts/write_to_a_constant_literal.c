// valid-memsafety=false
int nondet_int(void);
static const int *limits = (const int[]){1, 2};
int main(void) { if (nondet_int() == 27182818) *(int *) limits = 3; return 0; }
