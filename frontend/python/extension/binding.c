/* A loaded kernel, and a binding: the recipe that makes a kernel's arguments of a tuple of values. */
#include "frontend/python/extension/core.h"

#include <structmember.h>

/* ---- Kernels ---- */

PyObject *load_kernel(PyObject *context, PyObject *args) {
  context_object *owner = (context_object *)context;
  const char *file, *source, *name;
  if (!PyArg_ParseTuple(args, "sss", &file, &source, &name) || !is_open(owner)) return NULL;
  kernel_object *self = (kernel_object *)new_object(types.kernel);
  if (!self) return NULL;
  self->owner = (context_object *)Py_NewRef(context);
  tw_status status;
  UNHINDERED(owner, status = tw_module_load(owner->context, file, source, &self->module));
  if (succeeded(owner, status) && succeeded(owner, tw_module_kernel(self->module, name, &self->kernel)))
    return (PyObject *)self;
  Py_DECREF(self);
  return NULL;
}

static void kernel_dealloc(PyObject *object) {
  kernel_object *self = (kernel_object *)object;
  if (self->weak_references) PyObject_ClearWeakRefs(object);
  if (is_usable(self->owner)) UNHINDERED(self->owner, tw_module_destroy(self->module));
  Py_DECREF(self->owner);
  free_object(self);
}

static PyMemberDef kernel_members[] = {
    {"__weaklistoffset__", T_PYSSIZET, offsetof(kernel_object, weak_references), READONLY}, {0}};
static PyMethodDef kernel_methods[] = {{"bind", bind_host_task, METH_VARARGS}, {0}};
static PyType_Slot kernel_slots[] = {
    {Py_tp_methods, kernel_methods}, {Py_tp_dealloc, kernel_dealloc}, {Py_tp_members, kernel_members}, {0}};
PyType_Spec kernel_spec = {"thalweg._core.Kernel", sizeof(kernel_object), 0,
                           Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION, kernel_slots};

/* ---- Bindings ---- */

/* An argument is a fixed field, or else one of the values: a scalar, or with no type, a handle or what has one. */
typedef struct ingredient {
  PyObject *field;
  tw_type type;
  Py_ssize_t value;
} ingredient;

typedef struct binding_object {
  PyObject ob_base;
  kernel_object *kernel;
  ingredient *recipe;
  Py_ssize_t count;
  int prints, result_type, result_count;
  PyObject *finish; /* makes the launch's value of the result's numbers */
  PyObject *handle_name;
  bool is_program;
} binding_object;

typedef struct launching {
  tw_kernel *kernel;
  const tw_arg *args;
  size_t count;
  tw_future **future;
  void *result;
  size_t bytes;
} launching;

static tw_status call_launch(void *data) {
  const launching *self = data;
  return tw_launch_async(self->kernel, self->args, self->count, self->future);
}

static tw_status call_get(void *data) {
  const launching *self = data;
  return tw_future_get(*self->future, self->result, self->bytes);
}

static bool make_arg(const binding_object *self, const ingredient *ingredient, PyObject *values, tw_arg *arg) {
  PyObject *given = ingredient->field ? ingredient->field : PyTuple_GetItem(values, ingredient->value);
  if (!given) return false;
  if (ingredient->type) return number_to_arg(ingredient->type, given, arg);
  /* Its owner, which is among the values, keeps the handle alive. */
  PyObject *handle = Py_TYPE(given) == types.field ? Py_NewRef(given) : PyObject_GetAttr(given, self->handle_name);
  *arg = tw_arg_field(handle ? field_of(self->kernel->owner, handle) : NULL);
  Py_XDECREF(handle);
  return arg->as.field;
}

PyObject *take_result(PyObject *binding, tw_future *future) {
  const binding_object *self = (binding_object *)binding;
  uint64_t memory[MAX_CELL_WORDS];
  launching launch = {
      .future = &future, memory, self->result_count ? (size_t)self->result_count * type_size(self->result_type) : 0};
  if (!wait_on(self->kernel->owner, call_get, &launch)) return NULL;
  if (!self->result_count) Py_RETURN_NONE;
  PyObject *numbers = numbers_from_memory(self->result_type, self->result_count, memory);
  if (!numbers) return NULL;
  PyObject *value = self->finish == Py_None ? Py_XNewRef(PyTuple_GetItem(numbers, 0))
                                            : PyObject_CallFunctionObjArgs(self->finish, numbers, NULL);
  Py_DECREF(numbers);
  return value;
}

static PyObject *launch_with(PyObject *binding, PyObject *values, tw_arg *args) {
  const binding_object *self = (binding_object *)binding;
  context_object *owner = self->kernel->owner;
  for (Py_ssize_t k = 0; k < self->count; k++)
    if (!make_arg(self, &self->recipe[k], values, &args[k])) return NULL;
  if (!is_open(owner)) return NULL;
  tw_future *future = NULL;
  owner->has_programs |= self->is_program;
  /* What it prints must not wait for a host task or a program that has nothing to do with it. */
  bool waits_alone = self->prints && (owner->host_tasks || owner->has_programs);
  launching launch = {self->kernel->kernel, args, (size_t)self->count,
                      self->result_count || waits_alone || self->is_program ? &future : NULL};
  /* A plain launch keeps the GIL: giving it up would cost more than the launch does. */
  bool waits = self->prints || owner->is_sync;
  tw_status status = waits || owner->host_tasks || owner->shares ? TW_ERROR_TIMEOUT : call_launch(&launch);
  bool is_fine = status == TW_ERROR_TIMEOUT ? wait_on(owner, call_launch, &launch) : succeeded(owner, status);
  if (is_fine && waits && !waits_alone) is_fine = wait_for_all(owner);
  bool takes_result = waits_alone || (self->result_count && !self->is_program);
  PyObject *value = !is_fine ? NULL : takes_result ? take_result(binding, future) : Py_NewRef(Py_None);
  if (value && self->is_program) {
    Py_DECREF(value);
    value = adopt_future(owner, binding, &future);
  }
  if (future && is_usable(owner)) UNHINDERED(owner, tw_future_destroy(future));
  return value;
}

PyObject *binding_launch(PyObject *binding, PyObject *values) {
  const binding_object *self = (binding_object *)binding;
  tw_arg few[16], *args = self->count <= 16 ? few : PyMem_Calloc((size_t)self->count, sizeof *args);
  PyObject *value = args ? launch_with(binding, values, args) : PyErr_NoMemory();
  if (args != few) PyMem_Free(args);
  return value;
}

static bool read_ingredient(PyObject *item, ingredient *out) {
  int type = 0;
  if (Py_TYPE(item) == types.field) out->field = Py_NewRef(item);
  if (!out->field && !PyArg_ParseTuple(item, "in", &type, &out->value)) return false;
  out->type = (tw_type)type;
  return true;
}

static PyObject *binding_new(PyTypeObject *type, PyObject *args, PyObject *Py_UNUSED(keywords)) {
  PyObject *kernel, *recipe, *finish = Py_None;
  int prints = 0, result_type = 0, result_count = 0;
  if (!PyArg_ParseTuple(args, "O!O!|piiO", types.kernel, &kernel, &PyList_Type, &recipe, &prints, &result_type,
                        &result_count, &finish))
    return NULL;
  const kernel_object *loaded = (kernel_object *)kernel;
  tw_kernel_info info = {.size = sizeof info};
  if (!is_open(loaded->owner) || !succeeded(loaded->owner, tw_kernel_describe(loaded->kernel, &info))) return NULL;
  binding_object *self = (binding_object *)new_object(type);
  if (!self) return NULL;
  *self = (binding_object){self->ob_base,
                           (kernel_object *)Py_NewRef(kernel),
                           PyMem_Calloc((size_t)PyList_Size(recipe) + 1, sizeof(ingredient)),
                           0,
                           prints,
                           result_type,
                           result_count,
                           Py_NewRef(finish),
                           PyUnicode_InternFromString("_handle"),
                           info.is_program};
  if (!self->recipe) PyErr_NoMemory();
  while (self->recipe && !PyErr_Occurred() && self->count < PyList_Size(recipe))
    if (read_ingredient(PyList_GetItem(recipe, self->count), &self->recipe[self->count])) self->count++;
  /* A field that is gone is refused now, so that the caller keeps no translation that names it. */
  for (Py_ssize_t k = 0; k < self->count && !PyErr_Occurred(); k++)
    if (self->recipe[k].field) field_of(loaded->owner, self->recipe[k].field);
  if (!PyErr_Occurred()) return (PyObject *)self;
  Py_DECREF(self);
  return NULL;
}

static void binding_dealloc(PyObject *object) {
  binding_object *self = (binding_object *)object;
  for (Py_ssize_t k = 0; k < self->count; k++) Py_XDECREF(self->recipe[k].field);
  PyMem_Free(self->recipe);
  Py_DECREF(self->kernel);
  Py_DECREF(self->finish);
  Py_XDECREF(self->handle_name);
  free_object(self);
}

static PyMethodDef methods[] = {{"launch", binding_launch, METH_VARARGS}, {0}};
static PyType_Slot slots[] = {
    {Py_tp_new, binding_new}, {Py_tp_dealloc, binding_dealloc}, {Py_tp_methods, methods}, {0}};
PyType_Spec binding_spec = {"thalweg._core.Binding", sizeof(binding_object), 0, Py_TPFLAGS_DEFAULT, slots};
