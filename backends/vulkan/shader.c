/* A whole shader: what it uses of the prelude, its functions, and its main. */
#include "backends/vulkan/shader.h"

#include "backends/common/embed.h"
#include "backends/vulkan/glsl.h"

#define LINE(...) print_line(&self->printer, __VA_ARGS__)

/* A software device pays for each group, but ends an invocation that loops for too long. */
enum { MOST_SOFTWARE_GROUPS = 1024 };
/* In a group of one, lavapipe's spare lanes would run the task too, on loads that give zero, and might loop for ever.
 */
enum { SERIAL_GROUP_SIZE = 2 };

EMBED(vulkan_prelude, "backends/vulkan/prelude.glsl");
EMBED(vulkan_maths, "backends/vulkan/maths.glsl");

static frame_layout frame_of(const task_interface *interface) {
  frame_layout frame = {.box = interface->first_word[interface->param_count]};
  frame.groups = frame.box + interface->box_words;
  frame.heard = frame.groups + 2;
  frame.finished = frame.heard + (interface->sites.count + 63) / 64;
  frame.partials = frame.finished + 1;
  frame.words = interface->reductions.count ? frame.partials + 1 : frame.finished;
  return frame;
}

static void print_function(glsl_printer *self, const ir_function *function, const char *ending) {
  self->printer.function = function;
  print_body(&self->printer);
  if (ending) LINE("%s", ending);
  LINE("}");
}

static void print_functions(glsl_printer *self, const lowered_task *task, bool has_prologue) {
  if (task->interface.reductions.count) LINE("u64 outputs[%d];", 2 * task->interface.reductions.count);
  self->is_routine = true;
  for (int k = 0; k < task->routines.count; k++) {
    LINE("i32 routine%d(i32 box0, i32 box1, i32 box2, i32 box3, i32 box4, i32 box5, i32 box6, i32 box7) {", k);
    LINE("u64 outcome = 0;");
    print_function(self, task->routines.items[k], "return i32(outcome);");
  }
  self->is_routine = false;
  declare_scratch(self, task->body);
  LINE("void body() {");
  print_function(self, task->body, NULL);
  if (has_prologue) {
    self->is_range = true;
    LINE("void range() {");
    print_function(self, task->range, "set_groups();");
  }
  if (task->interface.reductions.count) print_reducing(self, task->body);
}

static void print_main(glsl_printer *self, const lowered_task *task, bool has_prologue) {
  LINE("void main() {");
  LINE("frame = block + 8ul * frame_word;");
  if (has_prologue) LINE("if (is_prologue != 0) { if (THREAD == 0) range(); return; }");
  LINE(task->range ? "body();" : "if (THREAD == 0) body();");
  if (task->interface.reductions.count) LINE("reduce();");
  if (!(self->features & FEATURE(ENDLESS_LOOPS))) LINE("check_loops();");
  LINE("}");
}

static feature_set needs_of(const glsl_printer *self) {
  const bool *types = self->types, *stored = self->stored_types;
  return self->needs | (types[IR_I8] || types[IR_U8]) * FEATURE(INT8) |
         (types[IR_I16] || types[IR_U16]) * FEATURE(INT16) | types[IR_F64] * FEATURE(FLOAT64) |
         (stored[IR_I8] || stored[IR_U8]) * FEATURE(ACCESS8) | (stored[IR_I16] || stored[IR_U16]) * FEATURE(ACCESS16);
}

static void print_definitions(text *out, const glsl_printer *self, const shader *made, const lowered_task *task) {
#define NAME(feature, name) #feature,
  static const char *const names[] = {FEATURES(NAME)};
#undef NAME
  const frame_layout *frame = &made->frame;
  text_printf(out, "#version 460\n#define GROUP_SIZE %d\n#define MOST_GROUPS %d\n",
              task->range ? task->interface.threads : SERIAL_GROUP_SIZE, made->most_groups);
  text_printf(out, "#define BOX %d\n#define GROUPS %d\n#define HEARD %d\n#define FINISHED %d\n#define PARTIALS %d\n",
              frame->box, frame->groups, frame->heard, frame->finished, frame->partials);
  for (feature each = 0; each < FEATURE_COUNT; each++)
    if ((each < FEATURE_F32_ADD ? made->needs : self->features) >> each & 1)
      text_printf(out, "#define WITH_%s\n", names[each]);
  if (self->has_maths) text_add(out, "#define WITH_MATHS\n");
}

shader emit_shader(arena *arena, const lowered_task *task, feature_set features, bool has_prologue, bool is_software) {
  text functions = {.arena = arena}, atomics = {.arena = arena}, whole = {.arena = arena};
  glsl_printer self = {{&functions, .interface = &task->interface, .dialect = print_in_glsl, .language = IN_GLSL},
                       features};
  print_functions(&self, task, has_prologue);
  print_main(&self, task, has_prologue);
  self.printer.out = &atomics;
  print_atomic_functions(&self);
  shader made = {NULL, needs_of(&self), features, frame_of(&task->interface), MOST_GROUPS};
  if (task->interface.reductions.count) made.most_groups = MOST_REDUCING_GROUPS;
  made.own_shared_bytes =
      self.shared_padding + (task->interface.reductions.count ? 8 * (task->interface.threads + 1) : 0);
  if (is_software && !self.has_loops) made.most_groups = MOST_SOFTWARE_GROUPS;
  print_definitions(&whole, &self, &made, task);
  text_printf(&whole, PRELUDE_MARK "%s%s", text_string(&atomics), functions.data);
  made.source = whole.data;
  return made;
}
