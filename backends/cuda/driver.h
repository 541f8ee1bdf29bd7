/* The CUDA driver, one of its devices, and that device's primary context. */
#ifndef BACKENDS_CUDA_DRIVER_H
#define BACKENDS_CUDA_DRIVER_H

#include "backends/backend.h"

#include <cudaTypedefs.h>

/* X(name, the version of its prototype). A later version of a function may take other arguments. */
/* clang-format off */
#define DRIVER_FUNCTIONS(X) \
  X(Init, 2000) X(DriverGetVersion, 2020) X(GetErrorName, 6000) X(GetErrorString, 6000) X(DeviceGetCount, 2000) \
  X(DeviceGet, 2000) X(DeviceGetName, 2000) X(DeviceGetAttribute, 2000) X(DeviceTotalMem, 3020) \
  X(DevicePrimaryCtxRetain, 7000) X(DevicePrimaryCtxRelease, 11000) X(CtxPushCurrent, 4000) X(CtxPopCurrent, 4000) \
  X(StreamCreate, 2000) X(StreamDestroy, 4000) X(StreamQuery, 2000) X(StreamSynchronize, 2000) \
  X(StreamWaitEvent, 3020) X(StreamWriteValue32, 11070) X(EventCreate, 2000) X(EventDestroy, 4000) \
  X(EventRecord, 2000) X(EventElapsedTime, 2000) \
  X(MemPoolCreate, 11020) X(MemPoolDestroy, 11020) X(MemPoolSetAttribute, 11020) \
  X(MemAllocFromPoolAsync, 11020) X(MemFreeAsync, 11020) X(MemHostAlloc, 2020) X(MemFreeHost, 2000) \
  X(MemGetInfo, 3020) X(MemsetD8Async, 3020) X(MemcpyAsync, 4000) X(ModuleLoadData, 2000) X(ModuleUnload, 2000) \
  X(ModuleGetFunction, 2000) X(LaunchKernel, 4000) X(GraphCreate, 10000) X(GraphDestroy, 10000) \
  X(GraphAddKernelNode, 12000) X(GraphAddMemcpyNode, 10000) X(GraphInstantiateWithFlags, 11040) \
  X(GraphExecKernelNodeSetParams, 12000) X(GraphExecMemcpyNodeSetParams, 10020) X(GraphLaunch, 10000) \
  X(GraphExecDestroy, 10000)
/* clang-format on */

typedef struct driver_functions {
#define DECLARE(name, version) PFN_cu##name##_v##version name;
  DRIVER_FUNCTIONS(DECLARE)
#undef DECLARE
} driver_functions;

enum { DEVICE_NAME_SIZE = 128, RESULT_TEXT_SIZE = 256 };

typedef struct cuda_driver {
  driver_functions cu;
  int version; /* 1000 times the major one, plus 10 times the minor */
  CUdevice device;
  CUcontext context;
  char name[DEVICE_NAME_SIZE];
  char others[MESSAGE_SIZE / 2]; /* the names of all the devices */
  int capability;                /* 90 for sm_90 */
  int resident_threads;          /* that all its multiprocessors hold at once */
  int64_t memory;
} cuda_driver;

/* Start from zeros. `wanted` is as the option `device`. It must be closed even if this fails. */
bool cuda_driver_open(cuda_driver *driver, const char *wanted, char message[MESSAGE_SIZE]);
void cuda_driver_close(cuda_driver *driver);

/* Any other call of the driver lies between these two, unless the first fails. The thread then has the current context
 * that it had before, which may be another library's. */
static inline CUresult enter_driver(const cuda_driver *driver) { return driver->cu.CtxPushCurrent(driver->context); }
static inline void leave_driver(const cuda_driver *driver) { driver->cu.CtxPopCurrent(&(CUcontext){NULL}); }

/* The driver's words for a result, and its name. The text lasts to the end of the block. */
const char *spell_result(const cuda_driver *driver, CUresult result, char text[RESULT_TEXT_SIZE]);
#define RESULT_TEXT(driver, result) spell_result(driver, result, (char[RESULT_TEXT_SIZE]){0})

#endif
