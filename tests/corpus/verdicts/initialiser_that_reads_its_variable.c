// defined-behaviour=unknown
struct point { int x, y; };
int main(void) {
  struct point p = {.x = 1, .y = p.x + 1};
  return p.y;
}
