/* What tests reach for inside a context. */
#include "tests/support/inside.h"

#include "runtime/context.h"

backend *backend_of(tw_context *context) { return context->backend; }
void stop_contracting(tw_context *context) { context->backend->has_fma = false; }
