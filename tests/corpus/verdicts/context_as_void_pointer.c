// defined-behaviour=true --function tick --length context=8
struct timer { long ticks; };
long tick(void *context) { return ((struct timer *) context)->ticks; }
