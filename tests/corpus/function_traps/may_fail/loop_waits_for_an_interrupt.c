#define K 0x5a17c3e9u
static volatile unsigned position;
static unsigned char received[4];
void uart_isr(unsigned status) {
  if (status == K) position = 4;
}
unsigned char f(void) {
  position = 0;
  while (position == 0) {}
  return received[position];
}
