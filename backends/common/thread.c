/* Starting the library's own threads. */
#include "backends/common/thread.h"

#include <signal.h>

int thread_start(pthread_t *thread, const char *name, void *(*work)(void *data), void *data) {
  sigset_t blocked, before;
  sigfillset(&blocked);
  /* These belong to the thread that causes them, and blocking them would bypass the program's handlers. */
  sigdelset(&blocked, SIGSEGV);
  sigdelset(&blocked, SIGBUS);
  sigdelset(&blocked, SIGFPE);
  sigdelset(&blocked, SIGILL);
  pthread_sigmask(SIG_SETMASK, &blocked, &before);
  int error = pthread_create(thread, NULL, work, data);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  if (!error) pthread_setname_np(*thread, name);
  return error;
}
