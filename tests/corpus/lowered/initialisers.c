struct point { int x, y; };
struct shape { char name[4]; struct point corners[2]; union { int n; char c[4]; }; const char *note; };
static const int slots[8] = { [0 ... 7] = -1, [2] = 5, 6 };
static struct shape flat = { "ab", 1, 2, 3, 4, 7, "note" };
static struct shape named = { .corners[1].y = 9, .c = {1, 2}, .name = {'z'}, .corners[0] = {5} };
static int *inner = (int[]){ 4, 5 };
static const int one = 1, *to_one = &one;
struct curve { double scale; int points; int gain[]; };
static struct curve boost = { 1.0, 3, {250, 10, 40} };
int main(void) {
  int grid[2][3] = { 1, 2, 3, {4} }, n = 2;
  struct point p = { .y = n, .x = n + 1 };
  char exact[3] = "abc";
  check(slots[0] == -1 && slots[2] == 5 && slots[3] == 6 && slots[7] == -1);
  check(flat.name[1] == 'b' && flat.corners[1].x == 3 && flat.n == 7 && flat.note[3] == 'e');
  check(named.corners[1].y == 9 && named.n == 0x201 && named.name[0] == 'z' && !named.corners[0].y && !named.note);
  check(inner[1] == 5 && *to_one == 1 && boost.gain[0] == 250 && boost.gain[2] == 40);
  check(grid[0][2] == 3 && grid[1][0] == 4 && !grid[1][2] && exact[2] == 'c');
  p = (struct point){ p.y, p.x };
  check(p.x == 2 && p.y == 3);
  check("\xc3"[0] < 0 && sizeof "a\09" == 4 && L"\x1234" "5"[1] == '5' && u"\U0001F600"[1] == 0xDE00);
  return 0;
}
