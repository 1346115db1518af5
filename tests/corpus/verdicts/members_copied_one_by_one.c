// defined-behaviour=unknown
struct span { int start, end; };
int main(void) {
  struct span first, second;
  first.start = 1;
  second.start = first.start;
  second.end = first.end;
  return second.start;
}
