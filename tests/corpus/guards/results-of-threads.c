#include <pthread.h>
void reach_error(void);
static int done;
static void *work(void *argument) { return &done; }
int main(void) {
  pthread_t thread;
  void *result = 0;
  pthread_create(&thread, 0, work, 0);
  pthread_join(thread, &result);
  if (result) reach_error();
}
