// valid-memsafety=false
int nondet_int(void);
struct packet { char name[4]; int checksum; };
int main(void) { struct packet p = {0}, *q = &p; *(q->name + (nondet_int() & 4)) = 1; return 0; }
