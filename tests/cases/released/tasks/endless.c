extern unsigned __VERIFIER_nondet_uint(void);
void reach_error(void) {}

int main(void) {
    unsigned even = 0;
    while (__VERIFIER_nondet_uint()) even += 2;
    if (even % 2) reach_error();
    return 0;
}
