void reach_error(void) {}

int main(void) {
    int sum = 0;
    for (int i = 1; i < 0; i++) sum = sum - i;
    if (sum != 6) reach_error();
    return 0;
}
