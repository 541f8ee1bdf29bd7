/* What running kernels have to tell the host: their first fault, warnings, and what they print. */
#ifndef RUNTIME_REPORTS_H
#define RUNTIME_REPORTS_H

#include "backends/backend.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

/* The name of the library's own modules, whose faults are the host's. */
#define OWN_FILE "<host>"

/* Warnings stay until the context's end, so that no line has two. */
typedef struct warning {
  struct warning *next;
  int line;
  char message[MESSAGE_SIZE];
  char file[];
} warning;

/* What the host has not been told yet. */
typedef struct news {
  char *printed;
  size_t length;
  const warning *first_warning, *last_warning;
} news;

typedef struct reports {
  listener listener;
  pthread_mutex_t lock;
  _Atomic tw_status fault;
  char message[MESSAGE_SIZE];
  bool warns; /* of range faults */
  warning *warnings;
  FILE *stream; /* into the news */
  news news;
  atomic_bool has_news;
  _Atomic uint64_t lists_rebuilt;
} reports;

/* Start from zeros. */
void reports_init(reports *reports, bool warns);
void reports_free(reports *reports);

/* Keeps a fault that is not a kernel's own. It displaces one that is, since it means that work is missing. */
void report_failure(reports *reports, tw_status status, const char *format, ...) PRINTF_LIKE(3);

/* Hands over the fault that is held, as the last error; or TW_OK. */
tw_status take_fault(reports *reports);

/* The caller frees the printed text. */
news take_news(reports *reports);

#endif
