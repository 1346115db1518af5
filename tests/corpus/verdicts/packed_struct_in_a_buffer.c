// defined-behaviour=true
struct __attribute__((packed)) header { char kind; int length; };
int main(void) { char bytes[9] = {0}; return ((struct header *) (bytes + 1))->length; }
