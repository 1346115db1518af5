// valid-memsafety=false
int nondet_int(void);
int main(void) {
  char buffer[16] = {0}, *end = buffer + sizeof buffer;
  char *place = buffer + (nondet_int() == 77 ? -4 : 2);
  if (place < end) *place = 1;
  return 0;
}
