int f(const char *s, int count) {
  for (; *s; s++)
    if (*s == ',' && count > 0) count--;
  return count;
}
