int f(const int *first, const int *last) {
  int m = *last;
  for (; first < last; first++) m &= *first;
  return m;
}
