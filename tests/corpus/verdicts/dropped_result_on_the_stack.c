// valid-memsafety=unknown --stack 100kB
struct image { char pixels[150000]; };
static struct image shown;
static struct image current(void) { return shown; }
int main(void) { current(); return 0; }
