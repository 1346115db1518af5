// defined-behaviour=unknown
static int most = 1e30;
int main(void) { return most == 0; }
