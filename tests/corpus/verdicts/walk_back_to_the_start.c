// valid-memsafety=true
int main(void) {
  int numbers[4], *place = numbers + 4;
  while (place > numbers) *--place = 0;
  return numbers[0];
}
