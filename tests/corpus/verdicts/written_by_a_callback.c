// defined-behaviour=unknown --function poll
int poll(void (*get)(int *)) {
  int value;
  get(&value);
  return value > 0;
}
