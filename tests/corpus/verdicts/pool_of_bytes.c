// defined-behaviour=unknown
static unsigned char pool[12];
int main(void) { return *(int *) (pool + 4) != 0; }
