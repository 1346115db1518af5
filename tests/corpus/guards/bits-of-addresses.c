void reach_error(void);
static char bytes[2] __attribute__((aligned(2)));
struct __attribute__((packed)) { char first; char second; } pair;
static unsigned long number(void *pointer) { return (unsigned long) pointer; }
int main(void) {
  if (number(&bytes) % 65536 || number(&pair) % 65536) reach_error();
}
