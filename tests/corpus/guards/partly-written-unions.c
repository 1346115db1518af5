void reach_error(void);
static union { unsigned long all; unsigned char low; } u;
int main(void) {
  u.all = 0x500;
  u.low = 1;
  if (u.all == 0x501) reach_error();
}
