#define _GNU_SOURCE
#include <pthread.h>
void reach_error(void);
pthread_mutex_t mutex = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
int main(void) {
  pthread_mutex_lock(&mutex);
  pthread_mutex_lock(&mutex);
  reach_error();
}
