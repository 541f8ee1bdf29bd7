/* Starting the library's own threads, and waiting with a deadline. */
#include "backends/common/thread.h"

#include "backends/common/float_mode.h"

#include <signal.h>
#include <time.h>

enum { SECOND = 1000000000 };
/* Kernels keep their arrays there, and some systems give a thread only 128 KiB. */
enum { STACK_BYTES = 8 << 20 };

int thread_start(pthread_t *thread, const char *name, void *(*work)(void *data), void *data) {
  pthread_attr_t attributes;
  int error = pthread_attr_init(&attributes);
  if (error) return error;
  pthread_attr_setstacksize(&attributes, STACK_BYTES);
  sigset_t blocked, before;
  sigfillset(&blocked);
  /* These belong to the thread that causes them, and blocking them would bypass the program's handlers. */
  sigdelset(&blocked, SIGSEGV);
  sigdelset(&blocked, SIGBUS);
  sigdelset(&blocked, SIGFPE);
  sigdelset(&blocked, SIGILL);
  pthread_sigmask(SIG_SETMASK, &blocked, &before);
  uint64_t mode = enter_default_float_mode();
  error = pthread_create(thread, &attributes, work, data);
  pthread_attr_destroy(&attributes);
  restore_float_mode(mode);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  if (!error) pthread_setname_np(*thread, name);
  return error;
}

int64_t clock_nanoseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * SECOND + now.tv_nsec;
}

bool wait_until(pthread_cond_t *condition, pthread_mutex_t *lock, int64_t deadline) {
  if (!deadline) return pthread_cond_wait(condition, lock) == 0;
  return pthread_cond_clockwait(condition, lock, CLOCK_MONOTONIC,
                                &(struct timespec){deadline / SECOND, deadline % SECOND}) == 0;
}
