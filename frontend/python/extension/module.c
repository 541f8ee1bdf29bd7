/* The module's types, functions and constants. */
#include "frontend/python/extension/core.h"

core_types types;

PyObject *new_object(PyTypeObject *type) { return PyType_GenericAlloc(type, 0); }

void free_object(void *object) {
  PyTypeObject *type = Py_TYPE((PyObject *)object);
  ((freefunc)PyType_GetSlot(type, Py_tp_free))(object);
  Py_DECREF(type);
}

static bool add_type(PyObject *module, PyType_Spec *spec, PyTypeObject **type) {
  *type = (PyTypeObject *)PyType_FromSpec(spec);
  return *type && PyModule_AddType(module, *type) == 0;
}

static void exit_with_failure(void) {
  fflush(NULL);
  _exit(EXIT_FAILURE);
}

/* An exit handler has no other way to set the exit status and still let Python close its files. */
static PyObject *fail_at_exit(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(none)) {
  if (Py_AtExit(exit_with_failure) < 0) exit_with_failure();
  Py_RETURN_NONE;
}

static PyMethodDef functions[] = {
    {"count_translation", count_translation, METH_O}, {"fail_at_exit", fail_at_exit, METH_NOARGS}, {0}};

#define ADD_STATUS(name) (PyModule_AddIntConstant(module, #name, TW_##name) == 0)

PyMODINIT_FUNC PyInit__core(void) {
  static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "thalweg._core", "Thalweg's C library.", -1, functions};
  PyObject *module = PyModule_Create(&definition);
  if (module && add_type(module, &context_spec, &types.context) && add_type(module, &field_spec, &types.field) &&
      add_type(module, &kernel_spec, &types.kernel) && add_type(module, &binding_spec, &types.binding) &&
      add_type(module, &future_spec, &types.future) && add_type(module, &launcher_spec, &types.launcher) &&
      ADD_STATUS(ERROR_ARGUMENT) && ADD_STATUS(ERROR_SOURCE) && ADD_STATUS(ERROR_MEMORY) && ADD_STATUS(ERROR_COMPILE) &&
      ADD_STATUS(ERROR_RANGE) && ADD_STATUS(ERROR_ASSERT) && ADD_STATUS(ERROR_HOST_TASK) &&
      ADD_STATUS(ERROR_CANCELLED) && ADD_STATUS(ERROR_RACE) &&
      PyModule_AddStringConstant(module, "VERSION", tw_version()) == 0)
    return module;
  Py_XDECREF(module);
  return NULL;
}
