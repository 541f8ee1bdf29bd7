/* The grammar of a module: constants, functions, kernels, programs, host tasks, fields and layouts. */
#include "sfg/ir/parse/reader.h"

#include <string.h>

enum { MOST_STARS = 16, MOST_MEMBERS = 1024 };

static declaration *declare(reader *self, declaration_kind kind) {
  token name = reader_expect_name(self, "a name");
  if (name.name->declaration)
    REFUSE(self, name.at, "%s is already declared, on line %d", name.name->name, name.name->declaration->at.line);
  declaration *node = name.name->declaration = NEW(self->scratch, declaration);
  node->kind = kind;
  node->name = name.name;
  node->at = name.at;
  PUSH(self->scratch, self->module.declarations, node);
  return node;
}

static void refuse_bool(const reader *self, source_place at, value_type type, const char *what) {
  if (type.scalar == IR_BOOL) REFUSE(self, at, "%s cannot be a bool; use u8 or i32", what);
}

static void read_const(reader *self) {
  declaration *node = declare(self, DECLARATION_CONST);
  if (reader_accept(self, TOKEN_COLON)) node->type = read_type(self);
  reader_expect(self, TOKEN_ASSIGN);
  node->value = read_expression(self);
  reader_end_line(self);
}

/* ---- Structs ---- */

static bool sees_star(const reader *self) { return reader_sees(self, TOKEN_STAR) || reader_sees(self, TOKEN_POWER); }

static memory_type read_memory_type(reader *self) {
  memory_type type = {0};
  while (sees_star(self)) {
    type.pointers += reader_take(self).kind == TOKEN_POWER ? 2 : 1;
    if (type.pointers > MOST_STARS) lexer_fail(&self->lexer, "a type has at most %d stars", MOST_STARS);
  }
  token name = reader_expect_name(self, "a type");
  type.at = name.at;
  type.number = value_type_named(name.name->name);
  if (type.number.scalar == IR_VOID) type.record = name.name;
  refuse_bool(self, type.at, type.number, "what is in memory");
  if (sees_star(self)) lexer_fail(&self->lexer, "the star of a pointer goes before its type, as in `*f32`");
  if (reader_sees(self, TOKEN_OPEN_BRACKET))
    lexer_fail(&self->lexer, "a pointer has no extents, and a C array of numbers is a vector, as in `f32x3`");
  return type;
}

static void read_struct(reader *self) {
  declaration *node = declare(self, DECLARATION_STRUCT);
  if (value_type_named(node->name->name).scalar != IR_VOID)
    REFUSE(self, node->at, "%s is already a type", node->name->name);
  token opener = reader_open_braces(self);
  while (reader_next_line(self, &opener)) {
    token name = reader_expect_name(self, "the name of a member");
    if (node->parameters.count == MOST_MEMBERS) REFUSE(self, name.at, "a struct has at most %d members", MOST_MEMBERS);
    EACH (member, node->parameters)
      if (member->name == name.name) REFUSE(self, name.at, "%s has two members %s", node->name->name, name.name->name);
    if (!reader_accept(self, TOKEN_COLON)) reader_expected(self, "`:` and a type, as in `value: *f32`");
    PUSH(self->scratch, node->parameters, (parameter){name.name, name.at, .memory = read_memory_type(self)});
    if (!reader_accept(self, TOKEN_COMMA)) reader_end_line(self);
  }
  if (!node->parameters.count) REFUSE(self, node->at, "%s has no members", node->name->name);
  reader_take(self);
}

/* ---- Functions ---- */

static parameter read_parameter(reader *self) {
  token name = reader_expect_name(self, "the name of a parameter");
  parameter result = {.name = name.name, .at = name.at};
  if (!reader_accept(self, TOKEN_COLON)) reader_expected(self, "`:` and a type, as in `x: f32[]`");
  if (sees_star(self)) {
    result.memory = read_memory_type(self);
    return result;
  }
  result.is_field = reader_accept(self, TOKEN_AMPERSAND);
  result.type = read_type(self);
  if (result.is_field && reader_sees(self, TOKEN_OPEN_BRACKET))
    lexer_fail(&self->lexer, "`&` is for a field with no axes; leave it out here");
  if (reader_accept(self, TOKEN_OPEN_BRACKET)) {
    result.is_field = true;
    for (result.axes = 1; reader_accept(self, TOKEN_COMMA);) result.axes++;
    if (!reader_accept(self, TOKEN_CLOSE_BRACKET))
      reader_expected(self, "`,` or `]`, as a parameter gives no extents: `f32[]` has one axis and `f32[,]` two");
    if (result.axes > TW_MAX_AXES) REFUSE(self, name.at, "a field has at most %d axes", TW_MAX_AXES);
  }
  if (result.is_field) refuse_bool(self, name.at, result.type, "a field's cell");
  return result;
}

static declaration *read_function(reader *self, declaration_kind kind) {
  declaration *node = declare(self, kind);
  self->function = node;
  token opener = reader_expect(self, TOKEN_OPEN_PAREN);
  while (reader_next_item(self, &opener, node->parameters.count)) {
    if (node->parameters.count == MAX_PARAMETERS)
      lexer_fail(&self->lexer, "%s has more than %d parameters", node->name->name, MAX_PARAMETERS);
    PUSH(self->scratch, node->parameters, read_parameter(self));
  }
  if (reader_accept(self, TOKEN_ARROW)) node->type = read_type(self);
  node->end = read_body(self, &node->body);
  self->lexer.at.origin = self->lexer.token.at.origin = NULL;
  return node;
}

static void read_func(reader *self) { read_function(self, DECLARATION_FUNC); }

static void refuse_bools(const reader *self, const declaration *node, const char *whose) {
  EACH (each, node->parameters)
    refuse_bool(self, each->at, each->type, arena_printf(self->scratch, "%s parameter", whose));
  refuse_bool(self, node->at, node->type, arena_printf(self->scratch, "%s result", whose));
}

static void read_kernel(reader *self) {
  declaration *node = read_function(self, DECLARATION_KERNEL);
  node->number = self->module.kernel_count++;
  refuse_bools(self, node, "a kernel's");
}

static void read_program(reader *self) {
  const declaration *node = read_function(self, DECLARATION_PROGRAM);
  refuse_bools(self, node, "a program's");
  EACH (each, node->parameters)
    if (each->memory.pointers) REFUSE(self, each->at, "a program takes scalars and fields, but no pointer");
}

/* ---- Host tasks ---- */

/* Without a name after it, such a word is itself the parameter's name. */
static tw_access read_access(reader *self) {
  static const char *const words[] = {"reads", "writes", "updates"}, *const operators[] = {"add", "mul", "min", "max"};
  for (int k = 0; k < COUNT_OF(words); k++)
    if (reader_peek(self) == TOKEN_NAME && reader_accept_word(self, words[k])) return TW_READ + k;
  if (reader_peek(self) == TOKEN_COLON || !reader_accept_word(self, "reduces")) return 0;
  bool is_open = reader_accept(self, TOKEN_OPEN_PAREN);
  for (int k = 0; is_open && k < COUNT_OF(operators); k++) {
    if (!reader_accept_word(self, operators[k])) continue;
    reader_expect(self, TOKEN_CLOSE_PAREN);
    return TW_REDUCE_ADD + k;
  }
  reader_expected(self, "add, mul, min or max, as in `reduces(add) x: f32[]`");
}

static void read_box(reader *self, parameter *region) {
  token opener = reader_expect(self, TOKEN_OPEN_PAREN);
  while (reader_next_item(self, &opener, region->box.count)) {
    PUSH(self->scratch, region->box, read_expression(self));
    reader_expect(self, TOKEN_DOTS);
    PUSH(self->scratch, region->box, read_expression(self));
  }
  if (region->box.count != 2 * region->axes)
    REFUSE(self, opener.at, "%s has %s but %s", region->name->name,
           source_counted(self->file, region->axes, "axis", "axes"),
           source_counted(self->file, region->box.count / 2, "range", "ranges"));
}

static parameter read_host_parameter(reader *self) {
  tw_access access = read_access(self);
  parameter result = read_parameter(self);
  result.access = access;
  if (result.is_field && !access)
    REFUSE(self, result.at, "say what the host task does with %s: reads, writes, updates or reduces(add)",
           result.name->name);
  if (!result.is_field && (access || result.type.length || result.memory.pointers))
    REFUSE(self, result.at, "a host task takes plain scalars, as in `n: i32`, and fields, as in `reads x: f32[]`");
  if (result.is_field && reader_accept_word(self, "within")) read_box(self, &result);
  return result;
}

static void read_host(reader *self) {
  declaration *node = declare(self, DECLARATION_HOST);
  self->function = node;
  node->number = self->module.host_count++;
  token opener = reader_expect(self, TOKEN_OPEN_PAREN);
  while (reader_next_item(self, &opener, node->parameters.count))
    PUSH(self->scratch, node->parameters, read_host_parameter(self));
  if (node->parameters.count > TW_MAX_REGIONS)
    REFUSE(self, node->at, "a host task has at most %d parameters", TW_MAX_REGIONS);
  refuse_bools(self, node, "a host task's");
  if (reader_sees(self, TOKEN_ARROW) || reader_sees(self, TOKEN_OPEN_BRACE))
    lexer_fail(&self->lexer, "a host task has no result and no body here; tw_module_bind gives its function");
  reader_end_line(self);
}

/* ---- Fields ---- */

static layout_node *new_node(reader *self, layout_node *parent, ir_snode_kind kind) {
  layout_node *node = NEW(self->scratch, layout_node);
  node->kind = kind;
  node->at = self->lexer.token.at;
  if (parent)
    PUSH(self->scratch, parent->children, node);
  else
    PUSH(self->scratch, self->module.trees, node);
  return node;
}

static layout_node *read_field_name(reader *self, layout_node *parent) {
  layout_node *place = new_node(self, parent, IR_SNODE_PLACE);
  if (self->module.field_count == MAX_FIELDS) REFUSE(self, place->at, "a module has at most %d fields", MAX_FIELDS);
  place->field = declare(self, DECLARATION_FIELD);
  place->field->number = self->module.field_count++;
  return place;
}

static layout_node *read_cell(reader *self, layout_node *parent) {
  layout_node *place = read_field_name(self, parent);
  reader_expect(self, TOKEN_COLON);
  place->field->type = read_type(self);
  refuse_bool(self, place->at, place->field->type, "a field's cell");
  return place;
}

static void read_cell_options(reader *self, layout_node *place) {
  for (;;) {
    if (!place->apart && reader_accept_word(self, "apart")) {
      place->apart = true;
    } else if (!place->offsets.count && reader_accept_word(self, "offset")) {
      if (!reader_sees(self, TOKEN_OPEN_PAREN)) reader_expected(self, "`(`");
      read_expression_list(self, &place->offsets);
      if (place->offsets.count != place->field->axes)
        REFUSE(self, place->at, "%s has %s but %s", place->field->name->name,
               source_counted(self->file, place->field->axes, "axis", "axes"),
               source_counted(self->file, place->offsets.count, "offset", "offsets"));
    } else {
      return;
    }
  }
}

static layout_node *read_simple_tree(reader *self) {
  layout_node *dense = new_node(self, new_node(self, NULL, IR_SNODE_DENSE), IR_SNODE_DENSE);
  layout_node *place = read_cell(self, dense);
  expression_list sizes = {0};
  if (reader_sees(self, TOKEN_OPEN_BRACKET)) {
    if (reader_peek(self) == TOKEN_CLOSE_BRACKET || reader_peek(self) == TOKEN_COMMA)
      lexer_fail(&self->lexer, "a module's field needs its extents, as in `f32[64, 64]`");
    read_expression_list(self, &sizes);
  }
  if (sizes.count > TW_MAX_AXES) REFUSE(self, place->at, "a field has at most %d axes", TW_MAX_AXES);
  EACH (size, sizes) dense->sizes[place->field->axes++] = *size;
  read_cell_options(self, place);
  reader_end_line(self);
  return place;
}

static void read_field(reader *self) { read_simple_tree(self); }

static void read_array(reader *self) {
  layout_node *place = read_simple_tree(self);
  place->is_array = true;
  if (place->apart || place->offsets.count)
    REFUSE(self, place->at, "an array cannot be apart or have an offset; use a field");
}

/* Returns the node's axes as a set. */
static unsigned read_sizes(reader *self, layout_node *node) {
  unsigned axis_set = 0;
  token opener = reader_expect(self, TOKEN_OPEN_PAREN);
  for (int count = 0; reader_next_item(self, &opener, count); count++) {
    token name = reader_expect_name(self, "an axis and its size, as in `i: 8`");
    int axis = *name.start - 'i';
    if (name.length != 1 || axis < 0 || axis >= TW_MAX_AXES)
      REFUSE(self, name.at, "%s is not an axis; there are i, j, k, l, m, n, o and p", name.name->name);
    if (axis_set >> axis)
      REFUSE(self, name.at, "a node names each axis once, in alphabetical order; nest nodes for another order");
    axis_set |= 1U << axis;
    reader_expect(self, TOKEN_COLON);
    node->sizes[axis] = read_expression(self);
  }
  return axis_set;
}

static void read_places(reader *self, layout_node *parent, unsigned axis_set) {
  do {
    layout_node *place = read_cell(self, parent);
    place->field->axes = __builtin_popcount(axis_set);
    read_cell_options(self, place);
  } while (reader_accept(self, TOKEN_COMMA));
}

static bool read_node_option(reader *self, const char *word, bool is_allowed, expression **given) {
  if (*given || !reader_sees_word(self, word)) return false;
  if (!is_allowed) lexer_fail(&self->lexer, "this kind of node has no %s", word);
  reader_take(self);
  reader_expect(self, TOKEN_OPEN_PAREN);
  *given = read_expression(self);
  reader_expect(self, TOKEN_CLOSE_PAREN);
  return true;
}

static void read_children(reader *self, layout_node *parent, unsigned axis_set);

/* A node's name is a field with no values, its first child. */
static void read_node(reader *self, layout_node *parent, unsigned axis_set) {
  static const char *const words[] = {[IR_SNODE_DENSE] = "dense",
                                      [IR_SNODE_POINTER] = "pointer",
                                      [IR_SNODE_BITMASKED] = "bitmasked",
                                      [IR_SNODE_DYNAMIC] = "dynamic"};
  int kind = 0;
  while (kind < COUNT_OF(words) && !(words[kind] && reader_accept_word(self, words[kind]))) kind++;
  if (kind == COUNT_OF(words)) reader_expected(self, "`dense`, `pointer`, `bitmasked`, `dynamic` or `place`");
  layout_node *node = new_node(self, parent, (ir_snode_kind)kind);
  layout_node *name = reader_sees(self, TOKEN_NAME) ? read_field_name(self, node) : NULL;
  axis_set |= read_sizes(self, node);
  if (name) {
    name->is_node = true;
    name->field->type = (value_type){IR_U8, 0};
    name->field->axes = __builtin_popcount(axis_set);
  }
  while (read_node_option(self, "capacity", kind == IR_SNODE_POINTER || kind == IR_SNODE_DYNAMIC, &node->capacity) ||
         read_node_option(self, "chunk", kind == IR_SNODE_DYNAMIC, &node->chunk)) {
  }
  read_children(self, node, axis_set);
}

/* `axis_set` has the axes of `parent` and of the nodes above it. */
static void read_children(reader *self, layout_node *parent, unsigned axis_set) {
  token opener = reader_open_braces(self);
  source_descend(self->file, opener.at);
  while (reader_next_line(self, &opener)) {
    (reader_accept_word(self, "place") ? read_places : read_node)(self, parent, axis_set);
    reader_end_line(self);
  }
  if (!parent->children.count) REFUSE(self, opener.at, "nothing is placed in these braces");
  source_ascend(self->file);
  reader_take(self);
}

static void read_layout(reader *self) { read_children(self, new_node(self, NULL, IR_SNODE_DENSE), 0); }

/* ---- The module ---- */

enum { FORMAT_VERSION = 1 };

static void read_version(reader *self) {
  if (!reader_sees(self, TOKEN_WHOLE) || self->lexer.token.whole < 1)
    reader_expected(self, "the format's number, as in `version 1`");
  if (self->lexer.token.whole > FORMAT_VERSION)
    lexer_fail(&self->lexer, "this file is of a later format than version %d, so it needs a later Thalweg",
               FORMAT_VERSION);
  reader_take(self);
  reader_end_line(self);
}

static void read_declaration(reader *self) {
  static const struct {
    const char *word;
    void (*read)(reader *self);
  } readers[] = {{"kernel", read_kernel},   {"func", read_func},     {"const", read_const},
                 {"field", read_field},     {"array", read_array},   {"layout", read_layout},
                 {"program", read_program}, {"struct", read_struct}, {"host", read_host}};
  static const char *const habits[] = {"def", "fn", "function", "void"};
  for (int k = 0; k < COUNT_OF(readers); k++) {
    if (!reader_accept_word(self, readers[k].word)) continue;
    readers[k].read(self);
    return;
  }
  for (int k = 0; k < COUNT_OF(habits); k++)
    if (reader_sees_word(self, habits[k]))
      lexer_fail(&self->lexer, "write `kernel` or `func` in place of `%s`", habits[k]);
  if (reader_sees_word(self, "version")) lexer_fail(&self->lexer, "`version` comes once, before all declarations");
  if (reader_sees_word(self, "lowered"))
    lexer_fail(&self->lexer, "this is lowered IR, which is printed for reading and cannot be loaded");
  reader_expected(self, "`kernel`, `func`, `const`, `field`, `array`, `layout`, `struct`, `host` or `program`");
}

module_syntax read_module(source_file *file, symbol_table *symbols, const char *source) {
  reader self = {.file = file, .scratch = file->scratch, .lexer = lexer_start(file, symbols, source)};
  while (reader_accept(&self, TOKEN_NEWLINE)) {
  }
  if (reader_accept_word(&self, "version")) read_version(&self);
  while (!reader_sees(&self, TOKEN_END)) {
    if (reader_accept(&self, TOKEN_NEWLINE) || reader_accept(&self, TOKEN_SEMICOLON)) continue;
    read_declaration(&self);
  }
  return self.module;
}
