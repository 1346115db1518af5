void reach_error(void);
int main(void) {
  long long wide = (1LL << 60) + (1LL << 36) + 1;
  if ((float) wide != (float) (1LL << 60)) reach_error();
}
