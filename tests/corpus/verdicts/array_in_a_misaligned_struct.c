// defined-behaviour=unknown
struct packet { long length; char name[8]; };
static _Alignas(8) char pool[32];
int main(void) {
  char *name = ((struct packet *) (pool + 1))->name;
  return name[0];
}
