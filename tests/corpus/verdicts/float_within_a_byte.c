// defined-behaviour=true
int nondet_int(void);
int main(void) {
  float level = nondet_int() / 8.0f;
  return level > -1 && level < 256 ? (unsigned char) level : 0;
}
