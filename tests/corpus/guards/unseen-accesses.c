#include <pthread.h>
static int cell, *shared = &cell;
static void *work(void *argument) { *shared = 1; return 0; }
int main(void) {
  pthread_t thread;
  pthread_create(&thread, 0, work, 0);
  cell = 2;
  pthread_join(thread, 0);
}
