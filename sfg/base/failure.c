/* Errors that unwind to the owner of a computation. */
#include "sfg/base/failure.h"

#include <stdarg.h>
#include <stdio.h>

tw_status attempt(failure *failure, void (*work)(void *data), void *data) {
  if (setjmp(failure->jump)) return failure->status;
  work(data);
  return TW_OK;
}

void fail(failure *failure, tw_status status, const char *format, ...) {
  va_list values;
  va_start(values, format);
  vsnprintf(failure->message, sizeof failure->message, format, values);
  va_end(values);
  failure->status = status;
  longjmp(failure->jump, 1);
}
