/* What tests reach for inside a context. Apart from rig.h, whose names the runtime uses too. */
#ifndef TESTS_SUPPORT_INSIDE_H
#define TESTS_SUPPORT_INSIDE_H

#include <thalweg.h>

struct backend *backend_of(tw_context *context);
/* For the modules that are loaded later. */
void stop_contracting(tw_context *context);

#endif
