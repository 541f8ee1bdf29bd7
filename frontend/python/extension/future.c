/* The future of a program's launch. */
#include "frontend/python/extension/core.h"

typedef struct future_object {
  PyObject ob_base;
  context_object *owner;
  PyObject *binding;
  tw_future *future;
} future_object;

PyObject *adopt_future(context_object *owner, PyObject *binding, tw_future **future) {
  future_object *self = (future_object *)new_object(types.future);
  if (!self) return NULL;
  *self = (future_object){self->ob_base, (context_object *)Py_NewRef((PyObject *)owner), Py_NewRef(binding), *future};
  *future = NULL;
  return (PyObject *)self;
}

static PyObject *future_result(PyObject *object, PyObject *Py_UNUSED(none)) {
  const future_object *self = (future_object *)object;
  return take_result(self->binding, self->future);
}

typedef struct polling {
  tw_future *future;
  bool is_ready;
} polling;

static tw_status call_poll(void *data) {
  polling *self = data;
  return tw_future_poll(self->future, &self->is_ready);
}

static PyObject *future_done(PyObject *object, PyObject *Py_UNUSED(none)) {
  const future_object *self = (future_object *)object;
  polling work = {self->future};
  return wait_on(self->owner, call_poll, &work) ? PyBool_FromLong(work.is_ready) : NULL;
}

static PyObject *future_cancel(PyObject *object, PyObject *Py_UNUSED(none)) {
  const future_object *self = (future_object *)object;
  if (is_usable(self->owner)) tw_future_cancel(self->future);
  Py_RETURN_NONE;
}

static void future_dealloc(PyObject *object) {
  future_object *self = (future_object *)object;
  if (is_usable(self->owner)) UNHINDERED(self->owner, tw_future_destroy(self->future));
  Py_DECREF(self->binding);
  Py_DECREF(self->owner);
  free_object(self);
}

static PyMethodDef methods[] = {
    {"result", future_result, METH_NOARGS, "Waits for the program, and gives what it returned."},
    {"done", future_done, METH_NOARGS, "Whether result would return at once."},
    {"cancel", future_cancel, METH_NOARGS, "Stops the program at the next trip of a loop. Does not wait."},
    {0}};
static PyType_Slot slots[] = {{Py_tp_dealloc, future_dealloc}, {Py_tp_methods, methods}, {0}};
PyType_Spec future_spec = {"thalweg._core.Future", sizeof(future_object), 0,
                           Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION, slots};
