/* What running kernels have to tell the host: their first fault, and what they print. */
#ifndef RUNTIME_REPORTS_H
#define RUNTIME_REPORTS_H

#include "backends/backend.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

typedef struct printed {
  char *text;
  size_t length;
} printed;

typedef struct reports {
  listener listener;
  pthread_mutex_t lock;
  _Atomic tw_status fault;
  char message[MESSAGE_SIZE];
  FILE *stream; /* into `printed` */
  printed printed;
} reports;

/* Start from zeros. */
void reports_init(reports *reports);

/* Keeps a fault that is not a kernel's own. It displaces one that is, since it means that work is missing. */
void report_failure(reports *reports, tw_status status, const char *format, ...) PRINTF_LIKE(3);

/* Hands over the fault that is held, as the last error; or TW_OK. */
tw_status take_fault(reports *reports);

/* The caller frees the text, which is NULL if there is none. */
printed take_printed(reports *reports);

#endif
