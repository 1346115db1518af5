// valid-memsafety=false
int nondet_int(void);
int main(void) {
  char buffer[16] = {0}, *place = &buffer[4], *end = buffer + 16;
  unsigned long length = nondet_int() == 77 ? -8ul : 2;
  return place + length > end ? 0 : place[length];
}
