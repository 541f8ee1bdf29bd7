/* Turns go in the order in which they were asked for, so a busy program cannot starve the host. */
#include "runtime/context.h"

/* A launch that was lost may have been the one to build a list that the other side counts on. */
static void exchange(tw_context *context, runner *own) {
  window other = context->window;
  context->window = own->window;
  own->window = other;
  EACH (each, own->trees) {
    uint64_t valid_lists = each->tree->valid_lists;
    each->tree->valid_lists = own->losses == context->queue.losses ? each->valid_lists : 0;
    each->valid_lists = valid_lists;
  }
  own->losses = context->queue.losses;
}

void turn_take(tw_context *context, runner *runner) {
  turns *self = &context->turns;
  pthread_mutex_lock(&self->lock);
  for (unsigned own = self->next++; self->serving != own;) pthread_cond_wait(&self->passed, &self->lock);
  pthread_mutex_unlock(&self->lock);
  self->runner = runner;
  if (runner) exchange(context, runner);
}

runner *turn_give(tw_context *context) {
  turns *self = &context->turns;
  runner *own = self->runner;
  if (own) exchange(context, own);
  self->runner = NULL;
  pthread_mutex_lock(&self->lock);
  self->serving++;
  pthread_cond_broadcast(&self->passed);
  pthread_mutex_unlock(&self->lock);
  return own;
}

void turns_begin(tw_context *context) {
  turns *self = &context->turns;
  self->programs++;
  if (self->are_taken) return;
  self->are_taken = true;
  turn_take(context, NULL);
}

void turns_leave(tw_context *context) {
  if (!context->turns.programs) context->turns.are_taken = false;
  turn_give(context);
}
