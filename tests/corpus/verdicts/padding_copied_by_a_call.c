// defined-behaviour=unknown
struct entry { char tag; int value; };
static unsigned char sent[16];
static unsigned count;
static void put(unsigned char byte) { sent[count++] = byte; }
int main(void) {
  struct entry entry;
  entry.tag = 1;
  entry.value = 2;
  const unsigned char *bytes = (const unsigned char *) &entry;
  for (unsigned i = 0; i < sizeof entry; i++) put(bytes[i]);
  for (unsigned i = 0; i < sizeof entry; i++) { int wide = bytes[i]; sent[i] = wide; }
  for (unsigned i = 0; i < 16; i++) sent[i] = i < sizeof entry ? bytes[i] : 0;
  return 0;
}
