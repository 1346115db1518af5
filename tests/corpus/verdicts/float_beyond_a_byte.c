// defined-behaviour=false
int nondet_int(void);
int main(void) { return (unsigned char) ((nondet_int() & 255) * 1.01f); }
