struct timer { int ticks; };
int f(unsigned long data) { return data ? ((struct timer *) data)->ticks : -1; }
