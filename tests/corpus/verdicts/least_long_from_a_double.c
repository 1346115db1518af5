// defined-behaviour=true
int main(void) {
  double least = -9223372036854775808.0;
  return (long long) least < 0;
}
