// defined-behaviour=true
int nondet_int(void);
static int count;
static int note(int x) { count = x; }
int main(void) { note(nondet_int()); return count; }
