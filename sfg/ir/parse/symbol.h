/* Interned names. What a name means hangs off its symbol, so a look-up takes no search. */
#ifndef SFG_IR_PARSE_SYMBOL_H
#define SFG_IR_PARSE_SYMBOL_H

#include "sfg/base/arena.h"

typedef struct symbol {
  const char *name;
  size_t length;
  uint64_t hash;
  int keyword;                     /* a reserved word's token kind, or 0 */
  const struct builtin *builtin;   /* the builtin function of this name, if any */
  struct declaration *declaration; /* the module's, if any */
  struct binding *binding;         /* the innermost local one, if any */
  struct name_usage *usage;        /* in the last function read that uses the name */
  int takers;                      /* for the printer: how many values have asked for the name */
} symbol;

/* Start from `symbol_table table = {.arena = arena, .name_arena = other};`. */
typedef struct symbol_table {
  arena *arena, *name_arena;
  symbol **slots;
  size_t count, capacity;
} symbol_table;

symbol *symbol_intern(symbol_table *table, const char *name, size_t length);

#endif
