// defined-behaviour=false
int nondet_int(void);
static int cells[4];
static int is_given(int columns, int rows[][columns]) { return rows != 0; }
int main(void) {
  int columns = nondet_int() & 3;
  int (*rows)[columns] = (void *) cells;
  return is_given(columns, rows);
}
