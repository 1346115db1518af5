void f(char *buf, unsigned n) {
  buf[0] = '0' + n % 10;
  buf[1] = 0;
}
