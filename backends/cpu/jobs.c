/* Which steps of the submitted runs are ready. */
#include "backends/cpu/jobs.h"

/* A run's place in a buffer's queue. It leaves the queue when its last step that touches the buffer ends. */
typedef struct use {
  progress *progress;
  struct use *earlier, *later;
  int writers_left, users_left;
  bool may_read, may_write;
} use;

static size_t progress_offset(const itinerary *itinerary) { return (itinerary->temporary_bytes + 63) / 64 * 64; }

size_t progress_size(const itinerary *itinerary) {
  return progress_offset(itinerary) + sizeof(progress) + (size_t)itinerary->schedule.task_count * sizeof(job) +
         (size_t)itinerary->buffer_count * sizeof(use);
}

progress *progress_of(const run *run) { return (progress *)((char *)run->state + progress_offset(run->itinerary)); }

static bool allows(const use *earlier, bool writes) {
  return !earlier || (!writes && earlier->may_read && !earlier->writers_left);
}

bool is_free(const buffer *buffer, bool writes) { return allows(buffer->last_use, writes); }

bool is_clear(const run *run) {
  for (int k = 0; k < run->itinerary->buffer_count; k++) {
    if (!run->buffers[k]->last_use) continue;
    EACH (touch, run->itinerary->touches[k])
      if (!is_free(run->buffers[k], touch->writes)) return false;
  }
  return true;
}

/* ---- The ready jobs ---- */

static void check_ready(board *board, job *job) {
  if (job->waits || job->gates) return;
  const run *run = job->progress->run;
  ir_word args[argument_words(&run->itinerary->steps[job->step])];
  execution trial;
  execution_start(&trial, board->listener, run, job->step, args);
  job->is_long = board->host_is_impatient && trial.may_be_long;
  job->weight = trial.weight;
  board->heavy_ready += job->weight != WEIGHT_TINY;
  board->heavy_total += job->weight != WEIGHT_TINY;
  *(board->first_ready ? &board->last_ready->next : &board->first_ready) = job;
  board->last_ready = job;
}

void board_take(board *board, job *taken) {
  job *before = NULL;
  for (job *each = board->first_ready; each != taken; each = each->next) before = each;
  *(before ? &before->next : &board->first_ready) = taken->next;
  if (board->last_ready == taken) board->last_ready = before;
  board->heavy_ready -= taken->weight != WEIGHT_TINY;
}

/* ---- Runs ---- */

static void join_queue(progress *progress, int number, int first) {
  use *own = &progress->uses[number];
  buffer *buffer = progress->run->buffers[number];
  use *earlier = buffer->last_use;
  *own = (use){progress, earlier, .may_read = allows(earlier, false), .may_write = allows(earlier, true)};
  EACH (touch, progress->run->itinerary->touches[number]) {
    if (touch->other < first) continue;
    own->users_left++;
    own->writers_left += touch->writes;
    progress->jobs[touch->other].gates += !allows(earlier, touch->writes);
  }
  if (!own->users_left) return;
  if (earlier) earlier->later = own;
  buffer->last_use = own;
}

void board_add(board *board, const run *run, int first) {
  const schedule *schedule = &run->itinerary->schedule;
  progress *added = progress_of(run);
  added->run = run;
  added->jobs = (job *)(added + 1);
  added->uses = (use *)(added->jobs + schedule->task_count);
  added->jobs_left = schedule->task_count - first;
  added->older = board->newest;
  if (added->older) added->older->newer = added;
  board->newest = added;
  atomic_fetch_add_explicit(&board->run_count, 1, memory_order_relaxed);

  for (int step = first; step < schedule->task_count; step++)
    added->jobs[step] = (job){added, step, schedule->waits[step]};
  for (int k = 0; k < schedule->first_successor[first]; k++) added->jobs[schedule->successors[k]].waits--;
  for (int number = 0; number < run->itinerary->buffer_count; number++) join_queue(added, number, first);
  for (int step = first; step < schedule->task_count; step++) check_ready(board, &added->jobs[step]);
}

/* Lets in what an earlier use no longer holds up, from `next` on. A run that was ever held up has all its steps left.
 */
static void open_gates(board *board, use *next) {
  for (; next; next = next->later) {
    bool reads = !next->may_read && allows(next->earlier, false), writes = !next->may_write && !next->earlier;
    if (!reads && !writes) return;
    next->may_read |= reads;
    next->may_write |= writes;
    progress *progress = next->progress;
    EACH (touch, progress->run->itinerary->touches[next - progress->uses]) {
      if (!(touch->writes ? writes : reads)) continue;
      progress->jobs[touch->other].gates--;
      check_ready(board, &progress->jobs[touch->other]);
    }
  }
}

static void leave_buffer(board *board, progress *progress, touch touch) {
  use *own = &progress->uses[touch.other];
  own->writers_left -= touch.writes;
  if (!--own->users_left) {
    if (own->earlier) own->earlier->later = own->later;
    if (own->later)
      own->later->earlier = own->earlier;
    else
      progress->run->buffers[touch.other]->last_use = own->earlier;
  }
  open_gates(board, own->later);
}

void board_finish(board *board, job *done) {
  progress *progress = done->progress;
  const itinerary *itinerary = progress->run->itinerary;
  const schedule *schedule = &itinerary->schedule;
  for (int k = schedule->first_successor[done->step]; k < schedule->first_successor[done->step + 1]; k++) {
    progress->jobs[schedule->successors[k]].waits--;
    check_ready(board, &progress->jobs[schedule->successors[k]]);
  }
  EACH (touch, itinerary->steps[done->step].touches) leave_buffer(board, progress, *touch);
  if (--progress->jobs_left) return;
  if (progress->older) progress->older->newer = progress->newer;
  *(progress->newer ? &progress->newer->older : &board->newest) = progress->older;
  atomic_fetch_sub_explicit(&board->run_count, 1, memory_order_release);
  atomic_store_explicit(&progress->has_finished, true, memory_order_release);
}

static bool conflicts(const progress *progress, int step, goal goal) {
  EACH (touch, progress->run->itinerary->steps[step].touches)
    if (progress->run->buffers[touch->other] == goal.buffer && (touch->writes || goal.writes)) return true;
  return false;
}

/* Once a wanted job waits for an earlier run, all that is earlier counts as wanted. */
void board_want(board *board, goal goal) {
  bool all_earlier = false;
  for (progress *progress = board->newest; progress; progress = progress->older) {
    const schedule *schedule = &progress->run->itinerary->schedule;
    bool all = all_earlier || progress->run == goal.run;
    for (int step = schedule->task_count - 1; step >= 0; step--) {
      job *job = &progress->jobs[step];
      job->is_wanted = all || conflicts(progress, step, goal);
      for (int k = schedule->first_successor[step]; k < schedule->first_successor[step + 1]; k++)
        job->is_wanted |= progress->jobs[schedule->successors[k]].is_wanted;
      all_earlier |= job->is_wanted && job->gates > 0;
    }
  }
}
