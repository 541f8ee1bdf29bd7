/* A program's kernels in OpenCL, on PoCL. */
#include "perf/blocks/runners.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_PLATFORMS = 8, MOST_KERNELS = 4, NAME_SIZE = 128 };

typedef struct on_pocl {
  runner runner;
  cl_context context;
  cl_command_queue queue;
  cl_program program;
  cl_mem buffers[MOST_ARRAYS];
  cl_uint kernel_count;
  cl_kernel kernels[MOST_KERNELS];
  char names[MOST_KERNELS][NAME_SIZE];
} on_pocl;

static void require(cl_int status) {
  if (status != CL_SUCCESS) stop("OpenCL gave the error %d", status);
}

static void write_buffer(runner *runner, int array, const void *values, size_t bytes) {
  on_pocl *self = (on_pocl *)runner;
  if (!self->buffers[array]) self->buffers[array] = clCreateBuffer(self->context, CL_MEM_READ_WRITE, bytes, NULL, NULL);
  require(clEnqueueWriteBuffer(self->queue, self->buffers[array], CL_TRUE, 0, bytes, values, 0, NULL, NULL));
}

static void read_buffer(runner *runner, int array, void *values, size_t bytes) {
  const on_pocl *self = (on_pocl *)runner;
  require(clEnqueueReadBuffer(self->queue, self->buffers[array], CL_TRUE, 0, bytes, values, 0, NULL, NULL));
}

static void launch_kernel(runner *runner, call call) {
  const on_pocl *self = (on_pocl *)runner;
  cl_uint found = 0, count = 0;
  while (found + 1 < self->kernel_count && strcmp(self->names[found], call.kernel) != 0) found++;
  cl_kernel kernel = self->kernels[found];
  for (int k = 0; k < call.array_count; k++)
    require(clSetKernelArg(kernel, count++, sizeof(cl_mem), (const void *)&self->buffers[call.arrays[k]]));
  for (int k = 0; k < call.number_count; k++) require(clSetKernelArg(kernel, count++, sizeof(int), &call.numbers[k]));
  size_t own[] = {(size_t)call.threads[0], (size_t)call.threads[1]};
  size_t all[] = {own[0] * (size_t)call.blocks[0], own[1] * (size_t)call.blocks[1]};
  require(clEnqueueNDRangeKernel(self->queue, kernel, 2, NULL, all, own, 0, NULL, NULL));
}

static void wait_for_all(runner *runner) { require(clFinish(((on_pocl *)runner)->queue)); }

static void close_context(runner *runner) {
  on_pocl *self = (on_pocl *)runner;
  for (cl_uint k = 0; k < self->kernel_count; k++) clReleaseKernel(self->kernels[k]);
  for (int k = 0; k < MOST_ARRAYS && self->buffers[k]; k++) clReleaseMemObject(self->buffers[k]);
  clReleaseProgram(self->program);
  clReleaseCommandQueue(self->queue);
  clReleaseContext(self->context);
  free(self);
}

static cl_device_id find_device(void) {
  cl_platform_id platforms[MOST_PLATFORMS];
  cl_uint count = 0;
  clGetPlatformIDs(MOST_PLATFORMS, platforms, &count);
  for (cl_uint k = 0; k < count && k < MOST_PLATFORMS; k++) {
    char name[NAME_SIZE] = "";
    cl_device_id device;
    clGetPlatformInfo(platforms[k], CL_PLATFORM_NAME, sizeof name, name, NULL);
    if (strstr(name, "Portable Computing Language") &&
        clGetDeviceIDs(platforms[k], CL_DEVICE_TYPE_CPU, 1, &device, NULL) == CL_SUCCESS)
      return device;
  }
  return NULL;
}

runner *open_pocl(const program *program, int n, int threads) {
  char setting[64];
  snprintf(setting, sizeof setting, "%d", threads);
  /* The second is the first's name from PoCL 4 on. */
  setenv("POCL_MAX_PTHREAD_COUNT", setting, true);
  setenv("POCL_CPU_MAX_CU_COUNT", setting, true);
  cl_device_id device = find_device();
  if (!device) return NULL;
  on_pocl *self = allocate(1, sizeof *self);
  self->runner = (runner){write_buffer, launch_kernel, wait_for_all, read_buffer, close_context};
  self->context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  self->queue = clCreateCommandQueue(self->context, device, 0, NULL);
  char *source = program_source(program, "cl", "");
  self->program = clCreateProgramWithSource(self->context, 1, (const char **)&source, NULL, NULL);
  free(source);
  snprintf(setting, sizeof setting, "-D N=%d -cl-mad-enable", n);
  require(clBuildProgram(self->program, 1, &device, setting, NULL, NULL));
  require(clCreateKernelsInProgram(self->program, MOST_KERNELS, self->kernels, &self->kernel_count));
  for (cl_uint k = 0; k < self->kernel_count; k++)
    require(clGetKernelInfo(self->kernels[k], CL_KERNEL_FUNCTION_NAME, NAME_SIZE, self->names[k], NULL));
  return &self->runner;
}
