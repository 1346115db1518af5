// defined-behaviour=false
int nondet_int(void);
static int cells[4];
static int is_given(int columns, int rows[][columns]) { return rows != 0; }
int main(void) { return is_given(nondet_int() & 3, (void *) cells); }
