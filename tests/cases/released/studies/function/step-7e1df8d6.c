#include "table.h"

int stepped(int number) { return number % STEP; }
