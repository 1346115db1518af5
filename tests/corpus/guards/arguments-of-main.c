void reach_error(void);
int main(int argc, char **argv) {
  if (argc > 5 && argv[5] && argv[5][0] == 'x') reach_error();
}
