/* Errors that unwind to the owner of a computation, so that the code in between checks nothing. */
#ifndef SFG_BASE_FAILURE_H
#define SFG_BASE_FAILURE_H

#include <setjmp.h>
#include <thalweg.h>

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

enum { MESSAGE_SIZE = 1024 };

typedef struct failure {
  jmp_buf jump;
  tw_status status;
  char message[MESSAGE_SIZE];
} failure;

/* Runs `work`, and returns TW_OK or the status with which it failed. Whatever `work` holds must be in an arena. */
tw_status attempt(failure *failure, void (*work)(void *data), void *data);

/* Ends the innermost attempt on `failure`. */
_Noreturn void fail(failure *failure, tw_status status, const char *format, ...) PRINTF_LIKE(3);

#endif
