void reach_error(void);
struct half { short low; };
int main(void) {
  int n = 10;
  struct half h = {1};
  *(struct half *) &n = h;
  if (n == 1) reach_error();
}
