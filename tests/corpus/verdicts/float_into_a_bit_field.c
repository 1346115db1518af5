// defined-behaviour=false
struct reading { int level : 4; };
int main(void) {
  volatile double measured = 100.0;
  struct reading r;
  r.level = measured;
  return 0;
}
