void reach_error(void);
static int spin(int forever) { while (forever) {} reach_error(); return 0; }
int main(void) { return spin(1) + spin(0); }
