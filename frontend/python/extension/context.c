/* A context: its errors, its waits and what its kernels have to say. */
#include "frontend/python/extension/core.h"

#include <pthread.h>

/* How soon Ctrl-C is noticed. */
enum { PATIENCE_MS = 50 };

/* Counts up in the child of each fork, which has none of its parent's threads. */
static long process_number;
static void note_fork(void) { process_number++; }

static bool is_inherited(const context_object *self) { return self->process != process_number; }

bool is_usable(const context_object *self) { return self->context && !is_inherited(self); }

static PyObject *decode(const char *text, size_t length) {
  return PyUnicode_DecodeUTF8(text, (Py_ssize_t)length, "replace");
}

static bool raise_status(const context_object *self, tw_status status, const char *message) {
  PyObject *error = PyObject_CallFunction(self->error_for, "iN", status, decode(message, strlen(message)));
  if (error) PyErr_SetObject((PyObject *)Py_TYPE(error), error);
  Py_XDECREF(error);
  return false;
}

bool is_open(const context_object *self) {
  if (is_usable(self)) return true;
  return raise_status(self, TW_ERROR_ARGUMENT,
                      self->context
                          ? "a forked process cannot use its parent's fields and kernels; call ti.init in it first"
                          : "this field or array was freed by a later ti.init or ti.reset");
}

bool succeeded(const context_object *self, tw_status status) {
  return status == TW_OK || raise_status(self, status, tw_last_error());
}

/* ---- News ---- */

static void keep_news(context_object *self, const char *text, size_t length, const char *file, int line) {
  PyGILState_STATE state = PyGILState_Ensure();
  PyObject *item =
      Py_BuildValue("NNi", decode(text, length), file ? decode(file, strlen(file)) : Py_NewRef(Py_None), line);
  if (!item || PyList_Append(self->news, item) < 0) PyErr_WriteUnraisable((PyObject *)self);
  Py_XDECREF(item);
  PyGILState_Release(state);
}

static void keep_printed(void *self, const char *text, size_t length) { keep_news(self, text, length, NULL, 0); }

static void keep_warning(void *self, const char *file, int line, const char *message) {
  keep_news(self, message, strlen(message), file, line);
}

static bool pass_on_news(context_object *self) {
  while (PyList_Size(self->news) > 0) {
    PyObject *item = Py_NewRef(PyList_GetItem(self->news, 0));
    PyObject *result = PyList_SetSlice(self->news, 0, 1, NULL) < 0 ? NULL : PyObject_CallObject(self->hear, item);
    Py_DECREF(item);
    if (!result) return false;
    Py_DECREF(result);
  }
  return true;
}

/* ---- Waits ---- */

static tw_status call_flush(void *context) { return tw_flush(context); }

static bool call_patiently(context_object *self, tw_status (*call)(void *data), void *data) {
  if (!is_open(self)) return false;
  tw_status status;
  /* While it counts as a waiter, not even a signal handler can close the context. */
  self->waiters++;
  do {
    PyThreadState *thread = PyEval_SaveThread();
    status = call(data);
    PyEval_RestoreThread(thread);
  } while (status == TW_ERROR_TIMEOUT && pass_on_news(self) && PyErr_CheckSignals() == 0);
  self->waiters--;
  if (status == TW_ERROR_TIMEOUT && PyErr_ExceptionMatches(PyExc_KeyboardInterrupt)) tw_cancel(self->context);
  if (status == TW_ERROR_TIMEOUT) return false;
  if (status == TW_OK) return pass_on_news(self);
  /* Whatever takes the news may call the library, and a fault matters more than its failure. */
  char message[1024];
  snprintf(message, sizeof message, "%s", tw_last_error());
  if (!pass_on_news(self)) PyErr_WriteUnraisable((PyObject *)self);
  return raise_status(self, status, message);
}

/* A call may have left a shared field behind a host task or a program, and a flush brings it back in step. */
bool wait_on(context_object *self, tw_status (*call)(void *data), void *data) {
  bool may_lag = self->shares && (self->host_tasks || self->has_programs);
  return call_patiently(self, call, data) && (!may_lag || call_patiently(self, call_flush, self->context));
}

static tw_status call_sync(void *context) { return tw_sync(context); }

bool wait_for_all(context_object *self) { return wait_on(self, call_sync, self->context); }

static PyObject *context_sync(PyObject *self, PyObject *Py_UNUSED(none)) {
  return wait_for_all((context_object *)self) ? Py_NewRef(Py_None) : NULL;
}

static PyObject *context_flush(PyObject *object, PyObject *Py_UNUSED(none)) {
  context_object *self = (context_object *)object;
  return wait_on(self, call_flush, self->context) ? Py_NewRef(Py_None) : NULL;
}

void destroy_if_retired(context_object *self) {
  if (self->exports || is_inherited(self)) return;
  tw_context_destroy(self->retired);
  self->retired = NULL;
}

/* A fault is raised after closing. An interrupt leaves the context open. */
static PyObject *context_close(PyObject *object, PyObject *Py_UNUSED(none)) {
  context_object *self = (context_object *)object;
  if (is_inherited(self)) self->context = NULL;
  if (!self->context) Py_RETURN_NONE;
  bool is_clean = wait_for_all(self);
  if (!is_clean && !PyErr_ExceptionMatches(PyExc_Exception)) return NULL;
  if (is_in_host_task() && !is_clean) return NULL;
  if (self->waiters) {
    PyErr_Clear();
    raise_status(self, TW_ERROR_ARGUMENT, "the program cannot be reset while another thread is waiting for it");
    return NULL;
  }
  self->retired = self->context;
  self->context = NULL;
  destroy_if_retired(self);
  free_bound_tasks(self);
  return is_clean ? Py_NewRef(Py_None) : NULL;
}

static PyObject *context_cancel(PyObject *self, PyObject *Py_UNUSED(none)) {
  tw_cancel(((context_object *)self)->context);
  Py_RETURN_NONE;
}

static PyObject *context_is_closed(PyObject *self, PyObject *Py_UNUSED(none)) {
  return PyBool_FromLong(!((context_object *)self)->context);
}

static PyObject *context_borrowed(PyObject *self, PyObject *Py_UNUSED(none)) {
  return Py_NewRef(((context_object *)self)->borrowed);
}

/* ---- Seeing inside ---- */

static PyObject *context_stats(PyObject *object, PyObject *Py_UNUSED(none)) {
  context_object *self = (context_object *)object;
  tw_stats stats = {.size = sizeof stats};
  if (!is_open(self)) return NULL;
  tw_status status;
  UNHINDERED(self, status = tw_context_stats(self->context, &stats));
  if (!succeeded(self, status)) return NULL;
#define COUNT(name) #name, (unsigned long long)stats.name
  return Py_BuildValue("{sKsKsKsKsKsKsKsKsKsKsKsKsKsKsKsKsKsKsKsKsK}", COUNT(launches), COUNT(tasks_offloaded),
                       COUNT(tasks_run), COUNT(listgens_run), COUNT(compiles), COUNT(cache_loads), COUNT(plan_hits),
                       COUNT(plan_misses), COUNT(host_waits), COUNT(device_syncs), COUNT(bytes_to_device),
                       COUNT(bytes_to_host), COUNT(stores_removed), COUNT(tasks_removed), COUNT(tasks_fused),
                       COUNT(tasks_reordered), COUNT(tasks_shared), COUNT(list_tasks_run), COUNT(list_tasks_removed),
                       COUNT(tasks_demoted), COUNT(tasks_tiled));
#undef COUNT
}

static PyObject *take_text(char *text) {
  PyObject *result = decode(text, strlen(text));
  tw_text_free(text);
  return result;
}

static PyObject *context_explain(PyObject *object, PyObject *args) {
  context_object *self = (context_object *)object;
  char *text;
  int as_picture;
  if (!PyArg_ParseTuple(args, "p", &as_picture) || !is_open(self)) return NULL;
  tw_status status;
  UNHINDERED(self, status = tw_explain(self->context, as_picture ? TW_FORMAT_SVG : TW_FORMAT_JSON, &text));
  return succeeded(self, status) ? take_text(text) : NULL;
}

static PyObject *context_profile(PyObject *object, PyObject *args) {
  context_object *self = (context_object *)object;
  char *text;
  int as_json;
  if (!PyArg_ParseTuple(args, "p", &as_json) || !is_open(self)) return NULL;
  tw_status status = tw_profile(self->context, as_json ? TW_FORMAT_JSON : TW_FORMAT_TEXT, &text);
  return succeeded(self, status) ? take_text(text) : NULL;
}

static PyObject *context_clear_profile(PyObject *object, PyObject *Py_UNUSED(none)) {
  context_object *self = (context_object *)object;
  return is_open(self) && succeeded(self, tw_profile_clear(self->context)) ? Py_NewRef(Py_None) : NULL;
}

static PyObject *context_describe(PyObject *object, PyObject *Py_UNUSED(none)) {
  context_object *self = (context_object *)object;
  char *text;
  return is_open(self) && succeeded(self, tw_context_describe(self->context, &text)) ? take_text(text) : NULL;
}

/* ---- The type ---- */

static PyObject *context_new(PyTypeObject *type, PyObject *args, PyObject *keywords) {
  static char *names[] = {"error_for", "hear",    "warns",  "sync",     "fast_math", "force_passes", "seed", "threads",
                          "cache",     "backend", "device", "barriers", "profile",   "check_races",  NULL};
  PyObject *error_for, *hear;
  int warns = 1, sync = 0, fast_math = 1, force_passes = 0, threads = 0, barriers = 0, profile = 0, check_races = 0;
  unsigned long long seed = 0;
  const char *cache = NULL, *backend = NULL, *device = NULL;
  if (!PyArg_ParseTupleAndKeywords(args, keywords, "OO|ppppKizzzipp", names, &error_for, &hear, &warns, &sync,
                                   &fast_math, &force_passes, &seed, &threads, &cache, &backend, &device, &barriers,
                                   &profile, &check_races))
    return NULL;
  if (!process_number && pthread_atfork(NULL, NULL, note_fork) == 0) process_number = 1;
  context_object *self = (context_object *)new_object(type);
  if (!self) return NULL;
  self->process = process_number;
  self->error_for = Py_NewRef(error_for);
  self->hear = Py_NewRef(hear);
  self->news = PyList_New(0);
  self->borrowed = PyList_New(0);
  tw_options options = {.size = sizeof options,
                        .backend = backend,
                        .device = device,
                        .cache = cache,
                        .print = keep_printed,
                        .warn = warns ? keep_warning : NULL,
                        .print_user = self,
                        .seed = seed,
                        .threads = threads,
                        .patience_ms = PATIENCE_MS,
                        .sync = sync,
                        .fast_math = fast_math,
                        .force_passes = force_passes,
                        .barriers = (tw_barrier_strategy)barriers,
                        .profile = profile,
                        .check_races = check_races};
  if (!self->news || !self->borrowed || !succeeded(self, tw_context_create(&options, &self->context)) ||
      !succeeded(self, tw_context_options(self->context, &options))) {
    Py_DECREF(self);
    return NULL;
  }
  self->is_sync = options.sync;
  return (PyObject *)self;
}

/* One that was never closed is left to the process's end: its work may be what the user interrupted. */
static void context_dealloc(PyObject *object) {
  context_object *self = (context_object *)object;
  Py_XDECREF(self->error_for);
  Py_XDECREF(self->hear);
  Py_XDECREF(self->news);
  if (!self->context) Py_XDECREF(self->borrowed);
  free_object(self);
}

static PyMethodDef methods[] = {
    {"sync", context_sync, METH_NOARGS},           {"flush", context_flush, METH_NOARGS},
    {"close", context_close, METH_NOARGS},         {"cancel", context_cancel, METH_NOARGS},
    {"is_closed", context_is_closed, METH_NOARGS}, {"borrowed", context_borrowed, METH_NOARGS},
    {"stats", context_stats, METH_NOARGS},         {"explain", context_explain, METH_VARARGS},
    {"profile", context_profile, METH_VARARGS},    {"clear_profile", context_clear_profile, METH_NOARGS},
    {"describe", context_describe, METH_NOARGS},   {"create_field", create_field, METH_VARARGS},
    {"load_fields", load_fields, METH_VARARGS},    {"load_kernel", load_kernel, METH_VARARGS},
    {"host_task", queue_host_task, METH_VARARGS},  {"import_field", import_field, METH_VARARGS},
    {"join_stream", join_stream, METH_VARARGS},    {0}};
static PyType_Slot slots[] = {
    {Py_tp_new, context_new}, {Py_tp_dealloc, context_dealloc}, {Py_tp_methods, methods}, {0}};
PyType_Spec context_spec = {"thalweg._core.Context", sizeof(context_object), 0, Py_TPFLAGS_DEFAULT, slots};
