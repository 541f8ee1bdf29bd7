/* The base of ti.kernel: a call whose arguments are like an earlier one's goes straight to that call's binding, and any
 * other to the subclass's `_call`.
 *
 * A shortcut has a test for each argument, and what the test compares with:
 *   'f'  a float or an int             'i'  an int
 *   'o'  the same object, which the shortcut does not keep: whoever adds it drops the shortcuts when that dies
 *   'v'  an equal value of the same type
 *   'a'  an object of the same type, with the same `_kind` */
#include "frontend/python/extension/core.h"

enum { SHORTCUTS = 64, MAX_ARGUMENTS = 24 };

typedef struct shortcut {
  PyObject *binding;
  PyObject *kept; /* what 'v' and 'a' compare with */
  Py_ssize_t count;
  char tests[MAX_ARGUMENTS];
  PyObject *expected[MAX_ARGUMENTS];
  PyTypeObject *expected_type[MAX_ARGUMENTS];
} shortcut;

typedef struct launcher_object {
  PyObject ob_base;
  PyObject *kind_name;
  int count, next; /* the oldest is replaced */
  shortcut *shortcuts[SHORTCUTS];
} launcher_object;

/* Kernels that are being translated. Their calls of other kernels have to reach `_call`, which refuses them. */
static int translations;

PyObject *count_translation(PyObject *Py_UNUSED(module), PyObject *begins) {
  translations += begins == Py_True ? 1 : -1;
  Py_RETURN_NONE;
}

static bool has_kind(const launcher_object *self, PyObject *given, const PyObject *expected) {
  PyObject *kind = PyObject_GetAttr(given, self->kind_name);
  if (!kind) PyErr_Clear();
  Py_XDECREF(kind);
  return kind == expected;
}

static bool passes(const launcher_object *self, const shortcut *way, Py_ssize_t k, PyObject *given) {
  switch (way->tests[k]) {
  case 'o': return given == way->expected[k];
  case 'f': return PyFloat_CheckExact(given) || PyLong_CheckExact(given) || PyFloat_Check(given);
  case 'i': return PyLong_CheckExact(given);
  case 'a': return Py_TYPE(given) == way->expected_type[k] && has_kind(self, given, way->expected[k]);
  default:
    return Py_TYPE(given) == way->expected_type[k] && PyObject_RichCompareBool(given, way->expected[k], Py_EQ) == 1;
  }
}

static PyObject *find_binding(const launcher_object *self, PyObject *args) {
  PyObject *given[MAX_ARGUMENTS];
  Py_ssize_t count = PyTuple_Size(args);
  if (count > MAX_ARGUMENTS) return NULL;
  for (Py_ssize_t k = 0; k < count; k++) given[k] = PyTuple_GetItem(args, k);
  for (int at = 0; at < self->count; at++) {
    const shortcut *way = self->shortcuts[at];
    Py_ssize_t k = 0;
    while (way->count == count && k < count && passes(self, way, k, given[k])) k++;
    if (way->count == k && k == count) return way->binding;
  }
  return NULL;
}

static PyObject *launcher_call(PyObject *self, PyObject *args, PyObject *keywords) {
  bool is_plain = !translations && !(keywords && PyDict_Size(keywords));
  PyObject *binding = is_plain ? find_binding((launcher_object *)self, args) : NULL;
  if (!binding) return PyObject_CallMethod(self, "_call", "OO", args, keywords ? keywords : Py_None);
  Py_INCREF(binding);
  PyObject *value = binding_launch(binding, args);
  Py_DECREF(binding);
  return value;
}

static void free_shortcut(shortcut *way) {
  Py_DECREF(way->binding);
  Py_DECREF(way->kept);
  PyMem_Free(way);
}

static bool fill_shortcut(const launcher_object *self, shortcut *way, const char *tests, PyObject *args) {
  for (Py_ssize_t k = 0; k < way->count; k++) {
    PyObject *given = PyTuple_GetItem(args, k);
    if (!given) return false;
    way->tests[k] = tests[k];
    way->expected[k] = given;
    way->expected_type[k] = Py_TYPE(given);
    if (tests[k] != 'a' && tests[k] != 'v') continue;
    PyObject *kept = tests[k] == 'a' ? PyObject_GetAttr(given, self->kind_name) : Py_NewRef(given);
    bool is_kept =
        kept && PyList_Append(way->kept, kept) == 0 && PyList_Append(way->kept, (PyObject *)Py_TYPE(given)) == 0;
    way->expected[k] = kept;
    Py_XDECREF(kept);
    if (!is_kept) return false;
  }
  return true;
}

static PyObject *add_shortcut(PyObject *object, PyObject *parameters) {
  launcher_object *self = (launcher_object *)object;
  const char *tests;
  Py_ssize_t count;
  PyObject *args, *binding;
  if (!PyArg_ParseTuple(parameters, "s#O!O!", &tests, &count, &PyTuple_Type, &args, types.binding, &binding))
    return NULL;
  if (!self->kind_name && !(self->kind_name = PyUnicode_InternFromString("_kind"))) return NULL;
  if (count > MAX_ARGUMENTS || find_binding(self, args) == binding) Py_RETURN_NONE;
  PyObject *kept = PyList_New(0);
  shortcut *way = kept ? PyMem_Malloc(sizeof *way) : NULL;
  if (!way) {
    Py_XDECREF(kept);
    return PyErr_NoMemory();
  }
  *way = (shortcut){Py_NewRef(binding), kept, count};
  if (!fill_shortcut(self, way, tests, args)) {
    free_shortcut(way);
    return NULL;
  }
  int at = self->count < SHORTCUTS ? self->count++ : (self->next = (self->next + 1) % SHORTCUTS);
  shortcut *old = self->shortcuts[at];
  self->shortcuts[at] = way;
  if (old) free_shortcut(old);
  Py_RETURN_NONE;
}

static PyObject *drop_shortcuts(PyObject *object, PyObject *Py_UNUSED(none)) {
  launcher_object *self = (launcher_object *)object;
  while (self->count) {
    shortcut *last = self->shortcuts[--self->count];
    self->shortcuts[self->count] = NULL;
    free_shortcut(last);
  }
  Py_RETURN_NONE;
}

static void launcher_dealloc(PyObject *self) {
  Py_XDECREF(drop_shortcuts(self, NULL));
  Py_XDECREF(((launcher_object *)self)->kind_name);
  free_object(self);
}

static PyMethodDef methods[] = {
    {"_add_shortcut", add_shortcut, METH_VARARGS}, {"_drop_shortcuts", drop_shortcuts, METH_NOARGS}, {0}};
static PyType_Slot slots[] = {{Py_tp_new, PyType_GenericNew},
                              {Py_tp_call, launcher_call},
                              {Py_tp_dealloc, launcher_dealloc},
                              {Py_tp_methods, methods},
                              {0}};
PyType_Spec launcher_spec = {"thalweg._core.Launcher", sizeof(launcher_object), 0,
                             Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE, slots};
