static int corner(int rows, int columns, int grid[rows][columns]) { return grid[rows - 1][columns - 1]; }
int main(void) {
  int n = 2, m = 3;
  int grid[n][m], (*row)[m] = grid;
  typedef char line[m++];
  n = 9;
  grid[1][2] = 5;
  row++;
  check((*row)[2] == 5 && row - grid == 1 && corner(2, 3, grid) == 5);
  check(sizeof grid == 6 * sizeof(int) && sizeof(line) == 3 && m == 4);
  return 0;
}
