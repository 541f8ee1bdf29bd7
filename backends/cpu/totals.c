/* The outputs of a task's reductions. */
#include "backends/cpu/totals.h"
#include "sfg/ir/evaluate.h"

#include <string.h>

/* As an offset: there is nothing to combine. */
static const ir_word NOWHERE = UINT64_MAX;

void totals_clear(const cpu_task *task, ir_word *totals) {
  memset(totals, UINT8_MAX, 2 * sizeof *totals * (size_t)task->interface.reductions.count);
}

void totals_add(const cpu_task *task, ir_word *totals, const ir_word *outputs) {
  EACH (reduction, task->interface.reductions) {
    ir_type type = reduction->accumulator;
    if (outputs[0] != NOWHERE) {
      totals[1] = totals[0] == NOWHERE
                      ? outputs[1]
                      : ir_evaluate(reduction->combine, type, type, (ir_word[]){totals[1], outputs[1]});
      totals[0] = outputs[0];
    }
    totals += 2;
    outputs += 2;
  }
}

static ir_word convert(ir_type to, ir_type from, ir_word word) {
  return to == from ? word : ir_evaluate(IR_CAST, to, from, &word);
}

static ir_word combined(const reduction *reduction, uint64_t old, ir_word total) {
  ir_type type = reduction->accumulator;
  ir_word operands[] = {convert(type, reduction->type, ir_wrap(reduction->type, old)), total};
  return convert(reduction->type, type, ir_evaluate(reduction->combine, type, type, operands));
}

#define COMBINE_ATOMICALLY(bits_type)                                                                                  \
  for (bits_type old = __atomic_load_n((bits_type *)cell, __ATOMIC_RELAXED);                                           \
       !__atomic_compare_exchange_n((bits_type *)cell, &old, (bits_type)combined(reduction, old, total), true,         \
                                    __ATOMIC_RELAXED, __ATOMIC_RELAXED);) {                                            \
  }

void totals_deliver(const cpu_task *task, const ir_word *args, const ir_word *outputs, int count, int stride) {
  if (!task->interface.reductions.count) return;
  ir_word totals[2 * task->interface.reductions.count], *next = totals;
  totals_clear(task, totals);
  for (int k = 0; k < count; k++) totals_add(task, totals, outputs + (size_t)k * (size_t)stride);
  EACH (reduction, task->interface.reductions) {
    ir_word offset = *next++, total = *next++, size = (ir_word)ir_type_size(reduction->type);
    if (offset == NOWHERE) continue;
    void *cell = (void *)(uintptr_t)(args[task->interface.first_word[reduction->param]] + offset * size);
    switch (size) {
    case 1: COMBINE_ATOMICALLY(uint8_t) break;
    case 2: COMBINE_ATOMICALLY(uint16_t) break;
    case 4: COMBINE_ATOMICALLY(uint32_t) break;
    default: COMBINE_ATOMICALLY(uint64_t)
    }
  }
}
