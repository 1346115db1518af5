// defined-behaviour=true
int nondet_int(void);
struct flags { unsigned ready : 1, count : 11; };
int main(void) {
  struct flags f;
  f.count = nondet_int();
  return f.count > 5;
}
