// defined-behaviour=false
int nondet_int(void);
struct flags { unsigned ready : 1, failed : 1; };
int main(void) {
  struct flags f;
  f.ready = 1;
  return nondet_int() == 9 && f.failed;
}
