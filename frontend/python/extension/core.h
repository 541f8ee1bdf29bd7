/* thalweg._core: thalweg.h for Python, on the stable ABI. It knows nothing of Taichi. */
#ifndef FRONTEND_PYTHON_EXTENSION_CORE_H
#define FRONTEND_PYTHON_EXTENSION_CORE_H

#define PY_SSIZE_T_CLEAN
#define Py_LIMITED_API 0x030A0000
#include <Python.h>
#include <thalweg.h>

typedef struct context_object {
  PyObject ob_base;
  tw_context *context; /* NULL once it is closed, and with it all that was made from it */
  long process;        /* that has its threads */
  tw_context *retired; /* closed, but kept for the memory that other libraries still have */
  bool is_sync;
  bool has_programs;
  int host_tasks;       /* that have not ended, or that programs may call */
  struct errand *bound; /* the latter, which last as long as the context */
  int shares, exports;
  int waiters;         /* threads that are in the library without the GIL */
  PyObject *error_for; /* makes an exception of a status and a message */
  PyObject *hear;      /* takes printed text and warnings, */
  PyObject *news;      /* which wait in this list until the library has returned */
  PyObject *borrowed;  /* a list of objects whose memory work may use, kept for good if the context is never closed */
} context_object;

typedef struct field_object {
  PyObject ob_base;
  context_object *owner;
  tw_field *field; /* NULL once it is closed */
  int waiters;
  tw_field_info info;
  PyObject *lender; /* of an imported tensor, which is shared */
} field_object;

typedef struct kernel_object {
  PyObject ob_base;
  context_object *owner;
  tw_module *module;
  tw_kernel *kernel;
  PyObject *weak_references;
} kernel_object;

/* Set when the module is imported. */
typedef struct core_types {
  PyTypeObject *context, *field, *kernel, *binding, *future, *launcher;
} core_types;
extern core_types types;
extern PyType_Spec context_spec, field_spec, kernel_spec, binding_spec, future_spec, launcher_spec;

/* module.c */
PyObject *new_object(PyTypeObject *type);
/* The end of every destructor. */
void free_object(void *object);

/* context.c */
bool is_usable(const context_object *self);
/* These return false with an exception set. */
bool is_open(const context_object *self);
bool succeeded(const context_object *self, tw_status status);
/* Calls until it does not time out: without the GIL, and with signals handled in between. Then passes on the news. */
bool wait_on(context_object *self, tw_status (*call)(void *data), void *data);
bool wait_for_all(context_object *self);
void destroy_if_retired(context_object *self);

/* A call that takes the context's lock, whose holder may be waiting for a host task, which needs the GIL. */
#define UNHINDERED(owner, call)                                                                                        \
  do {                                                                                                                 \
    (owner)->waiters++;                                                                                                \
    PyThreadState *thread_ = (owner)->host_tasks ? PyEval_SaveThread() : NULL;                                         \
    call;                                                                                                              \
    if (thread_) PyEval_RestoreThread(thread_);                                                                        \
    (owner)->waiters--;                                                                                                \
  } while (0)

/* field.c: the context's methods that make fields; and a live field of `owner`'s, or NULL with an exception. */
PyObject *create_field(PyObject *context, PyObject *args);
PyObject *load_fields(PyObject *context, PyObject *args);
tw_field *field_of(const context_object *owner, PyObject *object);
/* The handle takes the field over, even if this fails. */
PyObject *adopt(context_object *owner, tw_field *field);
bool read_indices(PyObject *tuple, int64_t indices[TW_MAX_AXES]);

/* host_task.c */
PyObject *queue_host_task(PyObject *context, PyObject *args);
PyObject *bind_host_task(PyObject *kernel, PyObject *args);
void free_bound_tasks(context_object *owner);
bool is_in_host_task(void);

/* dlpack.c: methods of fields and of the context. */
PyObject *field_export(PyObject *object, PyObject *args);
PyObject *field_device(PyObject *object, PyObject *none);
PyObject *import_field(PyObject *context, PyObject *args);
PyObject *join_stream(PyObject *context, PyObject *args);
void end_share(context_object *owner, tw_field *field);

/* binding.c */
PyObject *load_kernel(PyObject *context, PyObject *args);
/* Launches a binding with values from a tuple. */
PyObject *binding_launch(PyObject *binding, PyObject *values);

/* Waits for a launch of the binding, and makes its value. */
PyObject *take_result(PyObject *binding, tw_future *future);

/* future.c: takes the future over, and clears it, unless this fails. */
PyObject *adopt_future(context_object *owner, PyObject *binding, tw_future **future);

/* launcher.c */
PyObject *count_translation(PyObject *module, PyObject *begins);

/* numbers.c. Integers wrap. */
size_t type_size(tw_type type);
bool number_to_arg(tw_type type, PyObject *number, tw_arg *arg);
bool number_to_memory(tw_type type, PyObject *number, void *memory);
PyObject *numbers_from_memory(tw_type type, int count, const void *memory);

/* The most that a cell or a result takes. */
enum { MAX_CELL_WORDS = 1024 };

#endif
