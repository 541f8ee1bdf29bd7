/* Loaded modules, and their kernels and programs. */
#ifndef RUNTIME_MODULE_H
#define RUNTIME_MODULE_H

#include "runtime/launches.h"
#include "sfg/program/agenda.h"

struct tw_kernel {
  tw_module *module;
  const char *name;
  const ir_function *function; /* prepared; or of a program, its agenda's code */
  const agenda *agenda;        /* of a program */
  tw_kernel *helpers;          /* likewise: the agenda's kernels */
  tw_kernel_info info;
  int seed_word, result_word; /* -1 for none */
  launch_form form;
  struct mapping **targets; /* if it takes pointers: room for one a parameter */
  struct variant *variants; /* the last one used first */
};

typedef struct host_binding {
  const ir_host *declared;
  tw_host_function *function;
  void *user;
} host_binding;

struct tw_module {
  tw_context *context;
  arena arena;
  const char *name;
  int holders;               /* the user, and queued launches */
  VECTOR(tw_kernel) kernels; /* in the text's order, and then the programs */
  int kernel_count;          /* without the programs */
  tw_field **fields;
  host_binding *hosts;
  int field_count, host_count;
  digest key; /* of the text, if it is the library's own */
  tw_module *previous, *next;
};

/* A module of the library's own, which is loaded once and lasts as long as the context. The caller has the lock. */
tw_status own_module(tw_context *context, const char *source, tw_module **module);

void module_free(tw_module *module);
static inline void module_release(tw_module *module) {
  if (!--module->holders) module_free(module);
}

/* Sets the words of the module's fields that a kernel uses by name, and clears those that follow. */
void bind_globals(const tw_kernel *kernel, ir_word *words);

/* The kernel of a step of the program's. */
static inline tw_kernel *callee_of(const tw_kernel *program, int number) {
  const tw_module *module = program->module;
  return number < module->kernel_count ? &module->kernels.items[number]
                                       : &program->helpers[number - module->kernel_count];
}

#endif
