/* The simulated driver's streams and events, and the work that goes to a stream. */
#include "tests/cuda/simulator/calls.h"
#include "tests/cuda/simulator/memory.h"

#include <string.h>

/* An event's job is its latest record. */
typedef struct marker {
  object object;
  job *last;
  uint64_t used_in; /* of a stream: the count in which it was last used */
  bool keeps_time;  /* of an event */
} marker;

static uint64_t present_count = 1;
static int used_streams;

int count_used_streams(bool forgets) {
  present_count += forgets;
  return used_streams = forgets ? 0 : used_streams;
}

static void empty_marker(void *own) { job_keep(&((marker *)own)->last, NULL); }

static marker *default_stream;

static void empty_default(void *own) {
  empty_marker(own);
  default_stream = NULL;
}

void end_default_stream(void) {
  if (default_stream) object_destroy(default_stream);
}

/* The handles 0, 1 and 2 all stand for one default stream, which no other stream waits for, as all are non-blocking. */
static marker *stream_of(CUstream stream) {
  if ((uintptr_t)stream > (uintptr_t)CU_STREAM_PER_THREAD) return CHECKED(STREAM, stream);
  if (!default_stream) default_stream = object_create(STREAM, sizeof(marker), empty_default);
  return default_stream;
}

job *last_job(CUstream stream) { return stream_of(stream)->last; }

void enqueue(CUstream stream, const work *work, job *also_after) {
  marker *own = stream_of(stream);
  job *added = job_add(work, (job *[]){own->last, also_after}, 2);
  job_keep(&own->last, added);
  job_keep(&added, NULL);
  if (work->kind != WORK_KERNEL && work->kind != WORK_COPY) return;
  used_streams += own->used_in != present_count;
  own->used_in = present_count;
}

/* ---- Streams ---- */

CUresult simulated_StreamCreate(CUstream *stream, unsigned flags) {
  BEGIN(NEEDS_CONTEXT);
  RULE(flags == CU_STREAM_NON_BLOCKING, "a blocking stream would wait for other libraries' work");
  *stream = object_create(STREAM, sizeof(marker), empty_marker);
  return CUDA_SUCCESS;
}

CUresult simulated_StreamDestroy(CUstream stream) {
  BEGIN(NEEDS_CONTEXT);
  return object_destroy(CHECKED(STREAM, stream));
}

CUresult simulated_StreamQuery(CUstream stream) {
  BEGIN(NEEDS_CONTEXT);
  return job_is_over(last_job(stream)) ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
}

CUresult simulated_StreamSynchronize(CUstream stream) {
  BEGIN(NEEDS_CONTEXT);
  if (last_job(stream)) job_await(last_job(stream));
  return device_error();
}

CUresult simulated_StreamWriteValue32(CUstream stream, CUdeviceptr address, cuuint32_t value, unsigned flags) {
  BEGIN(NEEDS_CONTEXT);
  RULE(memory_holds(address, sizeof value) && address % sizeof value == 0 && !flags,
       "the word is not the device's to write");
  enqueue(stream, &(work){WORK_SIGNAL, .value = value, .target = address, .bytes = sizeof value}, NULL);
  return CUDA_SUCCESS;
}

/* ---- Events ---- */

CUresult simulated_EventCreate(CUevent *event, unsigned flags) {
  BEGIN(NEEDS_CONTEXT);
  RULE(flags == CU_EVENT_DISABLE_TIMING || flags == CU_EVENT_DEFAULT, "no other flag is simulated");
  marker *own = object_create(EVENT, sizeof(marker), empty_marker);
  own->keeps_time = flags == CU_EVENT_DEFAULT;
  *event = (CUevent)own;
  return CUDA_SUCCESS;
}

CUresult simulated_EventDestroy(CUevent event) {
  BEGIN(NEEDS_CONTEXT);
  return object_destroy(CHECKED(EVENT, event));
}

CUresult simulated_EventRecord(CUevent event, CUstream stream) {
  BEGIN(NEEDS_CONTEXT);
  marker *own = CHECKED(EVENT, event);
  if (own->keeps_time) enqueue(stream, &(work){WORK_NOTHING}, NULL);
  job_keep(&own->last, last_job(stream));
  return CUDA_SUCCESS;
}

CUresult simulated_EventElapsedTime(float *milliseconds, CUevent start, CUevent end) {
  BEGIN(NEEDS_CONTEXT);
  const marker *first = CHECKED(EVENT, start), *second = CHECKED(EVENT, end);
  RULE(first->keeps_time && second->keeps_time && first->last && second->last, "both keep time, and were recorded");
  RULE(job_is_over(first->last) && job_is_over(second->last), "a time would be lost, as an event is not over");
  *milliseconds = 1e-6F * (float)(job_end(second->last) - job_end(first->last));
  return CUDA_SUCCESS;
}

CUresult simulated_StreamWaitEvent(CUstream stream, CUevent event, unsigned flags) {
  BEGIN(NEEDS_CONTEXT);
  RULE(!flags, "the flags must be 0");
  RULE(!((marker *)CHECKED(EVENT, event))->keeps_time, "an event that keeps time is slower to wait for");
  enqueue(stream, &(work){WORK_NOTHING}, ((marker *)CHECKED(EVENT, event))->last);
  return CUDA_SUCCESS;
}

/* ---- Launches and copies ---- */

work launch_of(const CUDA_KERNEL_NODE_PARAMS *launch, char params[MOST_PARAM_BYTES]) {
  const ptx_function *kernel = (const ptx_function *)launch->func;
  RULE(kernel && kernel->is_kernel && !launch->extra && !launch->sharedMemBytes, "this is no plain launch of a kernel");
  RULE(launch->gridDimX && launch->gridDimX <= INT32_MAX, "a grid has from 1 to 2^31 - 1 blocks");
  RULE(launch->blockDimX && launch->blockDimX <= (unsigned)kernel->most_threads, "the block is empty or too large");
  RULE(launch->gridDimY == 1 && launch->gridDimZ == 1 && launch->blockDimY == 1 && launch->blockDimZ == 1,
       "only the first axis is simulated");
  RULE(kernel->param_bytes <= MOST_PARAM_BYTES, "parameters hold 4,096 bytes");
  for (int k = 0; k < kernel->params.count; k++) {
    ptx_variable param = kernel->params.items[k];
    memcpy(params + param.address % (1 << WINDOW_BITS), launch->kernelParams[k], param.bytes);
  }
  return (work){WORK_KERNEL, kernel, launch->gridDimX, launch->blockDimX, .params = params};
}

CUresult simulated_LaunchKernel(CUfunction kernel, unsigned blocks, unsigned blocks_y, unsigned blocks_z,
                                unsigned threads, unsigned threads_y, unsigned threads_z, unsigned shared_bytes,
                                CUstream stream, void **given, void **extra) {
  BEGIN(NEEDS_CONTEXT);
  char params[MOST_PARAM_BYTES];
  work launch = launch_of(&(CUDA_KERNEL_NODE_PARAMS){kernel, blocks, blocks_y, blocks_z, threads, threads_y, threads_z,
                                                     shared_bytes, given, extra},
                          params);
  if (!launch.kernel->module->code.count) return CUDA_ERROR_NOT_SUPPORTED;
  enqueue(stream, &launch, NULL);
  return CUDA_SUCCESS;
}

work copy_of(uint64_t target, uint64_t source, size_t bytes) {
  RULE(bytes && memory_holds(target, bytes) && memory_holds(source, bytes),
       "each side of a copy lies in one allocation, which is pinned if it is the host's");
  return (work){WORK_COPY, .target = target, .source = source, .bytes = bytes};
}

CUresult simulated_MemcpyAsync(CUdeviceptr target, CUdeviceptr source, size_t bytes, CUstream stream) {
  BEGIN(NEEDS_CONTEXT);
  work copy = copy_of(target, source, bytes);
  enqueue(stream, &copy, NULL);
  return CUDA_SUCCESS;
}

CUresult simulated_MemsetD8Async(CUdeviceptr target, unsigned char value, size_t bytes, CUstream stream) {
  BEGIN(NEEDS_CONTEXT);
  RULE(memory_holds(target, bytes), "the bytes lie in one allocation");
  enqueue(stream, &(work){WORK_FILL, .value = value, .target = target, .bytes = bytes}, NULL);
  return CUDA_SUCCESS;
}
