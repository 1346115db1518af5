// no-overflow=false
int nondet_int(void);
int main(void) { int least = -2147483647 - 1, divisor = nondet_int() == 914 ? -1 : 1; return least % divisor; }
