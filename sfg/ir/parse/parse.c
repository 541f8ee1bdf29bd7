/* The front end's pipeline: text to a syntax tree, and the tree to a module. */
#include "sfg/ir/parse/translator.h"

/* Constants, trees and host tasks: all that is computed now, with no kernel around it. */
static void translate_constant_parts(translator *self, const module_syntax *syntax) {
  arena *memory = self->file->arena;
  self->wants_constant = true;
  translator_start(self, self->scratch, "the module", (source_place){1, 1, NULL});
  EACH (each, syntax->declarations)
    if ((*each)->kind == DECLARATION_CONST) translate_const(self, *each, (*each)->at);
  EACH (each, syntax->declarations)
    if ((*each)->kind == DECLARATION_STRUCT) translate_struct(self, *each);
  EACH (root, syntax->trees) PUSH(memory, self->module->trees, translate_tree(self, *root));
  EACH (each, syntax->declarations)
    if ((*each)->kind == DECLARATION_HOST) PUSH(memory, self->module->hosts, translate_host(self, *each));
  self->wants_constant = false;
}

static void translate_functions(translator *self, const module_syntax *syntax) {
  EACH (each, syntax->declarations)
    if ((*each)->kind == DECLARATION_KERNEL)
      PUSH(self->file->arena, self->module->kernels, translate_function(self, *each));
  EACH (each, syntax->declarations)
    if ((*each)->kind == DECLARATION_PROGRAM)
      PUSH(self->file->arena, self->module->programs, translate_function(self, *each));
  EACH (each, syntax->declarations)
    if ((*each)->kind == DECLARATION_FUNC && !(*each)->is_translated) translate_function(self, *each);
}

/* Later stages multiply what the other limits count, as when programs copy a kernel. This one holds for them too. */
static void limit_memory(arena *limited, const char *file) {
  limited->refusal =
      arena_printf(limited, "%s:1:1: the module takes more than %d GiB to translate; split it into modules", file,
                   MAX_ARENA_BYTES >> 30);
  limited->limit = limited->taken + MAX_ARENA_BYTES;
}

ir_module *ir_parse(arena *arena, struct arena *scratch, const char *file, const char *source, int64_t pool_bytes) {
  limit_memory(arena, file);
  limit_memory(scratch, file);
  source_file input = {.arena = arena, .scratch = scratch, .name = arena_string(arena, file)};
  symbol_table symbols = {.arena = scratch, .name_arena = arena};
  module_syntax syntax = read_module(&input, &symbols, source);
  builtins_enter(&symbols);
  translator self = {.file = &input, .scratch = scratch, .module = NEW(arena, ir_module), .pool_bytes = pool_bytes};
  translate_constant_parts(&self, &syntax);
  translate_functions(&self, &syntax);
  return self.module;
}
