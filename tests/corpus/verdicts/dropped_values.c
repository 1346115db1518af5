// defined-behaviour=true
static int note(int level) { if (level) return 1; }
int main(void) {
  int unset, *pointer = &unset;
  (void) *pointer;
  ({ note(0); });
  return 0;
}
