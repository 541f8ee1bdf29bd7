/* The kernels by which the host reaches a device's fields that are sparse, or not in row-major order. */
#ifndef RUNTIME_HOST_KERNELS_H
#define RUNTIME_HOST_KERNELS_H

#include "runtime/field.h"

typedef enum host_kernel {
  HOST_READ,
  HOST_WRITE,
  HOST_MERGE, /* writes, but leaves alone an inactive cell that would get zeros */
  HOST_ASK,   /* whether cells are active, as i32s */
  HOST_EMPTY  /* deactivates all, and takes no array */
} host_kernel;

/* The array `staging` stands for the field's cells from `first` on. */
tw_status queue_host_kernel(host_kernel kernel, tw_field *field, tw_field *staging, const int64_t *first);

#endif
