static struct { int used, value; } slots[4];
int slot_open(void) {
  for (int i = 0; i < 4; i++)
    if (!slots[i].used) { slots[i].used = 1; return i; }
  return -1;
}
int f(int handle) { return slots[handle].value; }
