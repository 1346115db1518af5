int stepped(int number);
void note(int number);
