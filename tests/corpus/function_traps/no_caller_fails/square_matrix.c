void f(int *m, int n) {
  if (n > 100) return;
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) m[i * n + j] = 0;
}
