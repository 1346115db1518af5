void reach_error(void);
union cell { int *place; double number; };
int main(void) {
  int x = 0;
  union cell first, second;
  first.place = &x;
  second.number = first.number;
  *second.place = 4;
  if (x == 4) reach_error();
  return 0;
}
