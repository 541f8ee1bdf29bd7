/* Fields and their lifetimes. Counts change only under the context's lock. */
#ifndef RUNTIME_FIELD_H
#define RUNTIME_FIELD_H

#include "backends/backend.h"
#include "sfg/base/hash.h"
#include "sfg/meta/box.h"

/* A launch has a word for each parameter of its prepared kernel. A field's word is its address. */
typedef struct launch_form {
  int word_count, field_count;
  const int *field_words;
} launch_form;

/* Of a field that is a device's copy of the user's memory: which of the two is current. */
typedef enum loan { LOAN_NONE, LOAN_AT_HOME, LOAN_AWAY, LOAN_CHANGED } loan;

struct tw_field {
  buffer buffer;
  tw_context *context;
  digest kind;            /* of what kernels are specialised on */
  launch_form write_form; /* of the host's write of a cell: the field, the cell's offset, and its components */
  int holders;            /* the user's handles, a module, and queued launches */
  /* The tickets of the last launches that use it and that write it, or 0 once the host has waited for them. */
  uint64_t used_at, written_at;
  /* While `stamp` is the context's: the field's number in what is being numbered. */
  uint64_t stamp;
  int number;
  loan loan;
  int sharers;
  struct claim *claims; /* of holds; the newest first */
  bool is_apart, is_staging;
  tw_access reduction;       /* of a staging field that is to be combined into another; else 0 */
  box stands_for;            /* of a staging field: the cells of the other field, if it has axes */
  tw_status outcome;         /* of a future's cell: why its launch did not run to its end */
  _Atomic bool is_cancelled; /* likewise */
  struct block *block;       /* shared by the dense fields of one tree, or by its sparse ones */
  /* What is numbered, has tickets and is waited for: the field itself, or one that stands for all of a sparse tree or a
   * mapped block. */
  tw_field *whole;
  int member;           /* its number in that tree */
  uint64_t valid_lists; /* of such a tree: a bit for each node whose list is valid after all that was flushed */
  const ir_structure *structure; /* likewise */
  tw_field *previous, *next;
  ir_layout layout;
  ir_layout *home_layout; /* of a device's copy: that of the user's memory, if it is strided */
};

/* A field with no memory, which the context does not know. It refers to the placement's name. */
void field_sketch(tw_field *field, tw_context *context, const ir_placement *placement);

/* Where fields lie, if not in the back end's usual memory. */
typedef struct home {
  void *borrowed;
  bool is_staging;        /* the host must be able to see them */
  bool is_away;           /* what is borrowed is the device's own */
  const int64_t *strides; /* of what is borrowed, as tw_field_wrap_strided takes them */
} home;

/* Creates a tree's fields, each with one holder; or none. */
tw_status fields_create(tw_context *context, const ir_tree *tree, home home, tw_field **fields);
tw_status field_create(tw_context *context, const char *name, const tw_field_info *info, home home, tw_field **field);
/* Another field in the memory of `whole`, which it holds. */
tw_status field_create_view(tw_field *whole, const ir_placement *placement, tw_field **view);
/* Releases it, and notes the memory that stays taken until its launches are done. */
void field_abandon(tw_field *field);

void field_free(tw_field *field);
static inline void field_release(tw_field *field) {
  if (!--field->holders) field_free(field);
}

static inline const ir_layout *view_layout(const tw_field *field) {
  return field->home_layout ? field->home_layout : &field->layout;
}
static inline tw_field *field_in(ir_word word) { return (tw_field *)(uintptr_t)word; }
static inline const char *field_name(const tw_field *field) {
  return field->buffer.name ? field->buffer.name : "the field";
}

#endif
