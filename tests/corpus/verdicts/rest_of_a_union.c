// defined-behaviour=unknown
union word { char low; int all; };
int main(void) {
  union word word = {0};
  return word.all == 0;
}
