// defined-behaviour=false
int nondet_int(void);
int main(void) {
  int level, choice = nondet_int();
  if (choice != 77001) level = 2;
  return level;
}
