/* A toolchain is trusted once a search with it has found the read behind the block, and a replay has confirmed
   it. On the way, the run needs a harness, the C library's headers, formatted output and a thread. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void *write_digit(void *text) {
  snprintf(text, 2, "%ld", strtol("7", 0, 10));
  return 0;
}

int probe(int choice) {
  pthread_t thread;
  char *text = calloc(2, 1);
  if (!text || !choice) return 0;
  pthread_create(&thread, 0, write_digit, text);
  pthread_join(thread, 0);
  return text[strlen(text) + 1];
}
