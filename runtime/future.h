/* A future is a field with no axes, whose cell holds the launch's result. */
#ifndef RUNTIME_FUTURE_H
#define RUNTIME_FUTURE_H

#include "runtime/module.h"

struct tw_future {
  tw_field cell;
};

/* For a launch of a kernel or a program. */
tw_status future_create(const tw_kernel *kernel, tw_field **cell);

#endif
