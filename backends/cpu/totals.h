/* The outputs of a task's reductions: combining those of its calls in order, and then with their cells. */
#ifndef BACKENDS_CPU_TOTALS_H
#define BACKENDS_CPU_TOTALS_H

#include "backends/cpu/code.h"

/* Totals have the form of one call's outputs. */
void totals_clear(const cpu_task *task, ir_word *totals);
void totals_add(const cpu_task *task, ir_word *totals, const ir_word *outputs);

/* Adds up `count` outputs that are `stride` words apart, and combines them with the cells. That is atomic, since other
 * members of a reduction's group may be running. */
void totals_deliver(const cpu_task *task, const ir_word *args, const ir_word *outputs, int count, int stride);

#endif
