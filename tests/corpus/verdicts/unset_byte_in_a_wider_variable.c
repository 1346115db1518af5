// defined-behaviour=false
static int is_blank(const char *text) {
  int letter = text[1];
  return letter == ' ';
}
int main(void) {
  char text[4];
  text[0] = 'a';
  return is_blank(text);
}
