int f(int argc, char **argv) { return argv[argc] == 0; }
