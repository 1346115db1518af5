// defined-behaviour=true
int nondet_int(void);
int main(void) {
  int level, choice = nondet_int();
  if (choice > 3) level = 2;
  return choice > 3 && level == 2;
}
