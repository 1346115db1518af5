// defined-behaviour=false
static int first(int *values) { return *values; }
int main(void) {
  _Alignas(8) char bytes[16] = {0};
  int (*call)(char *) = (int (*)(char *)) first;
  return call(bytes + 1);
}
