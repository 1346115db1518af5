static unsigned d;
void lib_boot(void) { d = 8; }
unsigned f(unsigned x) { return x / d; }
