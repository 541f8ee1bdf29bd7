/* Starting the library's own threads, and waiting with a deadline. */
#include "backends/common/thread.h"

#include "backends/common/float_mode.h"

#include <signal.h>
#include <time.h>

enum { SECOND = 1000000000 };

int thread_start(pthread_t *thread, const char *name, void *(*work)(void *data), void *data) {
  sigset_t blocked, before;
  sigfillset(&blocked);
  /* These belong to the thread that causes them, and blocking them would bypass the program's handlers. */
  sigdelset(&blocked, SIGSEGV);
  sigdelset(&blocked, SIGBUS);
  sigdelset(&blocked, SIGFPE);
  sigdelset(&blocked, SIGILL);
  pthread_sigmask(SIG_SETMASK, &blocked, &before);
  uint64_t mode = enter_default_float_mode();
  int error = pthread_create(thread, NULL, work, data);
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
