/* Python callables as host tasks. */
#include "frontend/python/extension/core.h"

/* The stable ABI has the function from Python 3.7, but this flag for it only from 3.11. */
enum { WRITABLE = 0x200 };

/* The callable takes a memoryview for each region, and returns None, or else why it failed. */
typedef struct errand {
  context_object *owner;
  PyObject *callable;
  Py_ssize_t count;
  bool is_bound; /* it is called any number of times */
  struct errand *next;
} errand;

static _Thread_local bool is_running;

bool is_in_host_task(void) { return is_running; }

static PyObject *call_with_views(const errand *self, const tw_view *views) {
  PyObject *given = PyTuple_New(self->count);
  for (Py_ssize_t k = 0; given && k < self->count; k++) {
    PyObject *view = PyMemoryView_FromMemory(views[k].data, (Py_ssize_t)views[k].bytes, WRITABLE);
    if (!view || PyTuple_SetItem(given, k, view) < 0) Py_CLEAR(given);
  }
  PyObject *result = given ? PyObject_CallObject(self->callable, given) : NULL;
  Py_XDECREF(given);
  return result;
}

static void free_errand(errand *self) {
  Py_DECREF(self->callable);
  self->owner->host_tasks--;
  Py_DECREF(self->owner);
  PyMem_Free(self);
}

static const char *run_errand(void *user, const tw_view *views) {
  static _Thread_local char failure[512];
  PyGILState_STATE state = PyGILState_Ensure();
  is_running = true;
  PyObject *result = call_with_views(user, views);
  bool has_failed = result != Py_None;
  const char *reason = result && has_failed ? PyUnicode_AsUTF8AndSize(result, NULL) : NULL;
  snprintf(failure, sizeof failure, "%s", reason ? reason : "it could not be called");
  if (PyErr_Occurred()) PyErr_WriteUnraisable(((errand *)user)->callable);
  Py_XDECREF(result);
  if (!((errand *)user)->is_bound) free_errand(user);
  is_running = false;
  PyGILState_Release(state);
  return has_failed ? failure : NULL;
}

typedef struct queueing {
  const char *name;
  errand *errand;
  tw_region *regions;
  bool is_taken;
} queueing;

static tw_status call_queue(void *data) {
  queueing *self = data;
  const errand *own = self->errand;
  tw_status status =
      tw_host_task(own->owner->context, self->name, run_errand, self->errand, self->regions, (size_t)own->count);
  self->is_taken = status == TW_OK;
  return status;
}

static bool read_region(const context_object *owner, PyObject *item, tw_region *region, tw_box *box) {
  PyObject *handle, *begin, *end;
  int access;
  if (!PyArg_ParseTuple(item, "OiOO", &handle, &access, &begin, &end)) return false;
  *region = (tw_region){field_of(owner, handle), (tw_access)access, box};
  return region->field && read_indices(begin, box->begin) && read_indices(end, box->end);
}

PyObject *queue_host_task(PyObject *context, PyObject *args) {
  context_object *owner = (context_object *)context;
  const char *name;
  PyObject *callable, *list;
  if (!PyArg_ParseTuple(args, "sOO!", &name, &callable, &PyList_Type, &list)) return NULL;
  Py_ssize_t count = PyList_Size(list);
  errand *own = PyMem_Calloc(1, sizeof *own + (size_t)count * (sizeof(tw_region) + sizeof(tw_box)));
  if (!own) return PyErr_NoMemory();
  *own = (errand){(context_object *)Py_NewRef(context), Py_NewRef(callable), count};
  owner->host_tasks++;
  queueing work = {name, own, (tw_region *)(own + 1)};
  tw_box *boxes = (tw_box *)(work.regions + count);
  bool is_fine = true;
  for (Py_ssize_t k = 0; k < count && is_fine; k++)
    is_fine = read_region(owner, PyList_GetItem(list, k), &work.regions[k], &boxes[k]);
  is_fine = is_fine && wait_on(owner, call_queue, &work);
  if (!work.is_taken) free_errand(own);
  if (is_fine && owner->is_sync) is_fine = wait_for_all(owner);
  return is_fine ? Py_NewRef(Py_None) : NULL;
}

/* ---- Those of programs ---- */

PyObject *bind_host_task(PyObject *kernel, PyObject *args) {
  const kernel_object *program = (kernel_object *)kernel;
  context_object *owner = program->owner;
  const char *name;
  PyObject *callable;
  Py_ssize_t count;
  if (!PyArg_ParseTuple(args, "sOn", &name, &callable, &count) || !is_open(owner)) return NULL;
  errand *own = PyMem_Malloc(sizeof *own);
  if (!own) return PyErr_NoMemory();
  *own = (errand){(context_object *)Py_NewRef((PyObject *)owner), Py_NewRef(callable), count, true, owner->bound};
  owner->bound = own;
  owner->host_tasks++;
  tw_status status;
  UNHINDERED(owner, status = tw_module_bind(program->module, name, run_errand, own));
  return succeeded(owner, status) ? Py_NewRef(Py_None) : NULL;
}

void free_bound_tasks(context_object *owner) {
  while (owner->bound) {
    errand *first = owner->bound;
    owner->bound = first->next;
    free_errand(first);
  }
}
