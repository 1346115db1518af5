// valid-memsafety=false
int nondet_int(void);
int main(void) {
  char buffer[16] = {0}, *far = buffer + ((unsigned long) (nondet_int() == 77) << 56);
  return *far;
}
