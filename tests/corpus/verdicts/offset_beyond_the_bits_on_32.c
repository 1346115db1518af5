// valid-memsafety=false --data_model ILP32
int nondet_int(void);
int main(void) {
  static char buffer[16];
  char *far = buffer + ((unsigned) (nondet_int() == 77) << 28);
  return *far;
}
