/* Writes a kernel while tracking what the threads have done to each channel since the last barrier. An access that
 * would race gets a barrier before it, or is left out where the threads may have parted. */
#include "tests/support/random_blocks.h"

#include "tests/support/dice.h"

/* Each thread has a cell in the first three. The last is one cell, at the end of the first's array. */
enum { FIRST_ARRAY, SECOND_ARRAY, FIELD, EXTRA_CELL, CHANNELS };
enum { OWN_READ = 1, OWN_WRITE = 2, ANY_READ = 4, ANY_ADD = 8, EVERYTHING = 15 };
enum { DEEPEST = 4, MOST_NAMES = 64 };

typedef struct history {
  unsigned of[CHANNELS];
} history;

/* What holds from a place in the text to the end of its braces. */
typedef struct scope {
  int depth, names[2][MOST_NAMES], name_counts[2]; /* lets: the varying ones, and the uniform ones */
  bool is_parted;
  bool is_in_loop;
  int label; /* of a block that a thread may leave on its own, or 0 */
} scope;

typedef struct author {
  dice dice;
  text out;
  history since_barrier;
  int names, statements_left;
  int parted_until; /* a thread may have left: 0 if not, 1 for the iteration, or else that label */
} author;

#define FORMAT(...) arena_printf(self->out.arena, __VA_ARGS__)
#define LINE(format, ...) text_printf(&self->out, "%*s" format "\n", 2 * in->depth + 4, "", ##__VA_ARGS__)

static bool is_together(const author *self, const scope *in) { return !in->is_parted && !self->parted_until; }

static void barrier(author *self, const scope *in) {
  LINE("barrier");
  self->since_barrier = (history){0};
}

static bool may_access(author *self, const scope *in, int channel, unsigned kind) {
  unsigned races = kind == OWN_READ    ? ANY_ADD
                   : kind == OWN_WRITE ? ANY_READ | ANY_ADD
                   : kind == ANY_READ  ? OWN_WRITE | ANY_ADD
                                       : EVERYTHING & ~ANY_ADD;
  if (self->since_barrier.of[channel] & races) {
    if (!is_together(self, in)) return false;
    barrier(self, in);
  }
  self->since_barrier.of[channel] |= kind;
  return true;
}

static const char *cell(author *self, int channel, const char *index) {
  return channel == EXTRA_CELL ? "p[SIZE]"
                               : FORMAT(channel == FIELD ? "g[b * SIZE + %s]"
                                        : channel        ? "q[%s]"
                                                         : "p[%s]",
                                        index);
}

/* ---- Values ---- */

static const char *value(author *self, const scope *in, bool is_uniform, int depth) {
  static const char *const leaves[2][8] = {{"t", "t", "v0", "v1", "w[t % 3]", "data[t]", "t // 8", "t % 8"},
                                           {"b", "u0", "u1", "u0", "data[b]", "data[data[b] & 63]", "1", "3"}};
  static const char *const operators[] = {"+", "-", "*", "^", "+", "&"};
  if (depth && chance(&self->dice, 60)) {
    const char *first = value(self, in, is_uniform, depth - 1), *operator= PICK(&self->dice, operators);
    return FORMAT("(%s %s %s)", first, operator, value(self, in, is_uniform || chance(&self->dice, 40), depth - 1));
  }
  int count = in->name_counts[is_uniform];
  return count && chance(&self->dice, 55) ? FORMAT("x%d", in->names[is_uniform][roll(&self->dice, count)])
                                          : PICK(&self->dice, leaves[is_uniform]);
}

static const char *condition(author *self, const scope *in, bool is_uniform) {
  const char *tested = value(self, in, is_uniform, 1);
  return FORMAT("(%s + %s) %% 5 < %d", tested, is_uniform ? "b" : "t", roll_between(&self->dice, 2, 4));
}

static int add_name(author *self, scope *in, bool is_uniform) {
  if (in->name_counts[is_uniform] < MOST_NAMES) in->names[is_uniform][in->name_counts[is_uniform]++] = self->names + 1;
  return ++self->names;
}

/* ---- Plain statements ---- */

static void read_cell(author *self, scope *in) {
  int channel = roll(&self->dice, CHANNELS);
  bool is_uniform = channel == EXTRA_CELL || chance(&self->dice, 30), is_own = !is_uniform && chance(&self->dice, 25);
  const char *index =
      is_own ? "t" : FORMAT("(%s + %s) %% SIZE", value(self, in, is_uniform, 1), is_uniform ? "0" : "t");
  if (may_access(self, in, channel, is_own ? OWN_READ : ANY_READ))
    LINE("let x%d = %s", add_name(self, in, is_uniform), cell(self, channel, index));
}

static void write_cell(author *self, const scope *in) {
  int channel = roll(&self->dice, CHANNELS);
  const char *written = value(self, in, false, 2);
  if (chance(&self->dice, 20)) {
    const char *index = FORMAT("%s %% SIZE", value(self, in, false, 1));
    if (may_access(self, in, channel, ANY_ADD)) LINE("%s += %s", cell(self, channel, index), written);
  } else if (may_access(self, in, channel, OWN_WRITE)) {
    LINE("%s%s %s %s%s", channel == EXTRA_CELL ? "if t == 0 { " : "", cell(self, channel, "t"),
         chance(&self->dice, 30) ? "+=" : "=", written, channel == EXTRA_CELL ? " }" : "");
  }
}

static void compute(author *self, scope *in) {
  bool is_uniform = chance(&self->dice, 35);
  const char *result = value(self, in, is_uniform, 2);
  int choice = roll(&self->dice, 10);
  if (choice < 3)
    LINE("let x%d = %s", add_name(self, in, is_uniform), result);
  else if (is_uniform && is_together(self, in))
    LINE("u%d = u%d * 3 + %s", choice % 2, choice % 2, result);
  else if (choice < 8)
    LINE("v%d = v%d * 5 + %s", choice % 2, choice / 2 % 2, result);
  else if (choice == 8)
    LINE("w[%s %% 3] += %s", value(self, in, false, 0), result);
  else
    LINE("total += %s", result);
}

/* ---- Control ---- */

static void statements(author *self, scope *in, int count);

static scope inside(const scope *in, bool parts) {
  scope inner = *in;
  inner.depth++;
  inner.is_parted |= parts;
  return inner;
}

static void suppose_everything(author *self) {
  for (int channel = 0; channel < CHANNELS; channel++) self->since_barrier.of[channel] = EVERYTHING;
}

/* Threads that part may be in both sides at once. */
static void branch(author *self, const scope *in) {
  bool is_uniform = chance(&self->dice, 75);
  LINE("if %s {", condition(self, in, is_uniform));
  history before = self->since_barrier;
  scope inner = inside(in, !is_uniform);
  statements(self, &inner, roll_between(&self->dice, 1, 4));
  history taken = self->since_barrier;
  if (is_uniform && is_together(self, in)) self->since_barrier = before;
  if (chance(&self->dice, 50)) {
    LINE("} else {");
    inner = inside(in, !is_uniform);
    statements(self, &inner, roll_between(&self->dice, 1, 4));
  }
  for (int channel = 0; channel < CHANNELS; channel++)
    self->since_barrier.of[channel] |= taken.of[channel] | before.of[channel];
  LINE("}");
}

static void loop(author *self, const scope *in) {
  bool is_uniform = chance(&self->dice, 80);
  scope inner = inside(in, !is_uniform || !is_together(self, in));
  const char *trips = FORMAT("(%s + %s) %% 4", value(self, in, is_uniform, 1), is_uniform ? "b" : "t");
  int name = add_name(self, &inner, is_uniform), outer = self->parted_until;
  if (chance(&self->dice, 50)) {
    LINE("for x%d in 0..%s {", name, trips);
  } else {
    LINE("var x%d = %s", name, trips);
    LINE("while x%d > 0 { x%d -= 1", name, name);
  }
  inner.is_in_loop = true;
  inner.label = self->parted_until = 0;
  suppose_everything(self);
  statements(self, &inner, roll_between(&self->dice, 2, 5));
  suppose_everything(self);
  self->parted_until = outer;
  LINE("}");
}

static void labelled(author *self, const scope *in) {
  scope inner = inside(in, false);
  inner.label = 1 + ++self->names;
  LINE("block b%d {", inner.label);
  statements(self, &inner, roll_between(&self->dice, 2, 5));
  if (self->parted_until == inner.label) self->parted_until = 0;
  suppose_everything(self);
  LINE("}");
}

/* A thread goes its own way only just after a barrier, and none comes again before where it goes. */
static void jump(author *self, const scope *in) {
  if (!is_together(self, in)) return;
  bool is_uniform = chance(&self->dice, 70), leaves = in->label && chance(&self->dice, 60);
  if (!is_uniform) barrier(self, in);
  const char *how = leaves                                                    ? FORMAT("leave b%d", in->label)
                    : is_uniform && in->is_in_loop && chance(&self->dice, 50) ? "break"
                                                                              : "continue";
  if (!leaves && !in->is_in_loop && !in->depth) return;
  const char *test = condition(self, in, is_uniform);
  LINE("if not %s { o[b * SIZE + t] += v0; %s }", test, how);
  if (!is_uniform) self->parted_until = leaves ? in->label : 1;
}

static void statements(author *self, scope *in, int count) {
  for (; count && self->statements_left; count--) {
    self->statements_left--;
    int choice = roll(&self->dice, in->depth < DEEPEST ? 100 : 70);
    if (choice < 20)
      read_cell(self, in);
    else if (choice < 40)
      write_cell(self, in);
    else if (choice < 56)
      compute(self, in);
    else if (choice < 64)
      jump(self, in);
    else if (choice < 70 && is_together(self, in))
      barrier(self, in);
    else if (choice >= 70)
      (choice < 86 ? branch : choice < 96 ? loop : labelled)(self, in);
  }
  /* So that every value matters. */
  for (int side = 0; side < 2; side++)
    if (in->name_counts[side]) LINE("v1 = v1 * 7 + x%d", in->names[side][in->name_counts[side] - 1]);
}

const char *random_block_module(arena *arena, uint64_t seed) {
  static const int sizes[][2] = {{1, 1},  {1, 4},  {1, 5}, {1, 16}, {1, 20}, {1, 32},
                                 {1, 48}, {1, 64}, {4, 8}, {3, 16}, {5, 1}};
  author *self = &(author){{seed}, {.arena = arena}, .statements_left = 40};
  const int *size = PICK(&self->dice, sizes);
  int missing = chance(&self->dice, 50) ? roll(&self->dice, size[1]) : 0,
      begin = roll_between(&self->dice, -1, 1) * size[1];
  const char *end = FORMAT("%d%s", begin + 6 * size[1] - missing, chance(&self->dice, 40) ? " - (data[1] & 1)" : "");
  text_printf(&self->out,
              "const SIZE = %d\nfield data: i32[64]\nfield g: i32[12 * SIZE]\nfield o: i32[12 * SIZE]\nfield total: "
              "i32\nkernel k() {\n",
              size[0] * size[1]);
  if (size[0] == 1)
    text_printf(&self->out, "  parallel i in %d..%s block(SIZE) {\n    let t = i %% SIZE; let b = i // SIZE - %d\n",
                begin, end, begin / size[1]);
  else
    text_printf(&self->out,
                "  parallel i, j in 0..%d, %d..%s block(%d, %d) {\n"
                "    let t = thread_index(0) * %d + thread_index(1); let b = block_index(0) * 6 + block_index(1)\n",
                2 * size[0] - (missing > 0), begin, end, size[0], size[1], size[1]);
  scope *in = &(scope){0};
  LINE("shared p: i32[SIZE + 1]; shared q: i32[SIZE]; var u0 = b; var u1 = 2; var v0 = t; var v1 = 0; var w: i32x3");
  statements(self, in, 14);
  if (may_access(self, in, FIRST_ARRAY, OWN_READ) && may_access(self, in, SECOND_ARRAY, OWN_READ))
    LINE("v0 += p[t] + 3 * q[t]");
  LINE("o[b * SIZE + t] += v0 + 3 * v1 + 5 * u0 + 7 * u1 + w[t %% 3]");
  text_add(&self->out, "  }\n}\n");
  return self->out.data;
}
