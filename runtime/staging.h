/* The host's reads and writes of a device's fields. Each is a launch between the field and a staging field, which the
 * host can see, so the graph orders it like any other. The caller has the lock. */
#ifndef RUNTIME_STAGING_H
#define RUNTIME_STAGING_H

#include "runtime/field.h"

/* As row-major cells. `data` is done with on return, but a write to a dense field is only queued. */
tw_status stage_whole(tw_field *field, void *data, bool inwards);
/* Inwards only for a sparse field, which it activates. */
tw_status stage_cell(tw_field *field, const int64_t *index, void *value, bool inwards);
tw_status stage_mask(tw_field *field, const int64_t *index, bool *active);
tw_status queue_deactivation(tw_field *field);

/* ---- Wrapped memory, of which the device has a copy ---- */

/* Before a launch that takes the field. Does nothing for any other field. */
tw_status lend(tw_field *field);
/* Waits for the field's launches, and brings the user's memory up to date. */
tw_status take_back(tw_field *field);
tw_status take_all_back(tw_context *context);

#endif
