void reach_error(void);
static int target;
int main(void) {
  int *pointer = &target, *copy;
  char *from = (char *) &pointer, *to = (char *) &copy;
  for (unsigned i = 0; i < sizeof pointer; i++) to[i] = from[i];
  *copy = 5;
  if (target == 5) reach_error();
}
