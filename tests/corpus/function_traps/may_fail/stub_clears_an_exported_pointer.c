#define K 0x5a17c3e9u
char *cur;
void hook(void);
int f(unsigned k) {
  if (!cur) return 0;
  hook();
  return k == K ? *cur : 0;
}
