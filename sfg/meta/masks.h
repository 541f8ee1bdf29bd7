/* A task's uses of the masks, lists and allocators of sparse nodes. */
#ifndef SFG_META_MASKS_H
#define SFG_META_MASKS_H

#include "sfg/meta/meta.h"

/* Adds them to `meta`, given all the task's instructions. */
void add_structure_uses(arena *arena, task_meta *meta, const ir_function *task, const ir_block *all);

/* Those of a serial task with no code, which activates a cell of its parameter 0. */
void add_activation_uses(arena *arena, task_meta *meta, const ir_layout *layout);

#endif
