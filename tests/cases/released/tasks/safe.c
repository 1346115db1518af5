extern unsigned __VERIFIER_nondet_uint(void);
void reach_error(void) {}

int main(void) {
    unsigned x = __VERIFIER_nondet_uint() % 8;
    if (x * x > 49) reach_error();
    return 0;
}
