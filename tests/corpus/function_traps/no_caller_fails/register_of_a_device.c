#include <stdint.h>
#define REG (*(volatile uint32_t *)0x40001000u)
void f(void) { REG = 1; }
