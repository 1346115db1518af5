// defined-behaviour=false
int main(void) {
  int sum = 0;
  for (int i = 0; i < 2; i++) {
    int step;
    if (i == 0) step = 1;
    sum += step & 1;
  }
  return sum;
}
