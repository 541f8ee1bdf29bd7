/* Faults and prints as text. */
#include "runtime/reports.h"

#include "runtime/errors.h"

#include <inttypes.h>
#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* With the fewest digits, from the type's sure ones on, that give the number back. */
static void print_float(FILE *out, ir_type type, ir_word word) {
  double value = ir_to_double(type, word);
  char digits[40] = "nan";
  for (int precision = type == IR_F32 ? 6 : 15; precision <= 17 && !isnan(value); precision++) {
    snprintf(digits, sizeof digits, "%.*g", precision, value);
    if ((type == IR_F32 ? strtof(digits, NULL) : strtod(digits, NULL)) == value) break;
  }
  fputs(digits, out);
}

static void print_value(FILE *out, ir_type type, ir_word word) {
  if (ir_is_float(type))
    print_float(out, type, word);
  else if (type == IR_BOOL)
    fputs(word ? "true" : "false", out);
  else if (ir_is_signed(type))
    fprintf(out, "%" PRId64, (int64_t)word);
  else
    fprintf(out, "%" PRIu64, word);
}

/* Not left to printf, which gives an unsigned number no `+`. */
static void print_decimal(FILE *out, const ir_spec *spec, bool is_negative, uint64_t magnitude) {
  const char *sign = is_negative ? "-" : strchr(spec->flags, '+') ? "+" : strchr(spec->flags, ' ') ? " " : "";
  bool is_left = strchr(spec->flags, '-');
  int digits = spec->precision, room = spec->width - (int)strlen(sign);
  if (digits < 0) digits = !is_left && strchr(spec->flags, '0') && room > 1 ? room : 1;
  char number[1024];
  snprintf(number, sizeof number, "%s%.*" PRIu64, sign, digits, magnitude);
  fprintf(out, is_left ? "%-*s" : "%*s", spec->width, number);
}

static void print_by_spec(FILE *out, const ir_spec *spec, ir_type type, ir_word word) {
  char format[16];
  snprintf(format, sizeof format, "%%%s*.*%s%c", spec->flags, ir_is_float(type) ? "" : "j", spec->conversion);
  bool is_negative = ir_is_signed(type) && (int64_t)word < 0;
  if (ir_is_float(type) && isnan(ir_to_double(type, word)))
    fprintf(out, strchr(spec->flags, '-') ? "%-*s" : "%*s", spec->width, "nan");
  else if (ir_is_float(type))
    fprintf(out, format, spec->width, spec->precision, ir_to_double(type, word));
  else if (strchr("diu", spec->conversion))
    print_decimal(out, spec, is_negative, is_negative ? -word : word);
  else
    fprintf(out, format, spec->width, spec->precision, (uintmax_t)(word & UINT64_MAX >> (64 - 8 * ir_type_size(type))));
}

static void print_format(FILE *out, const site *site, const ir_word *values) {
  locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0), before = uselocale(plain);
  int hole = 0;
  for (const char *at = site->format; *at; at++) {
    if (*at == IR_SPEC) {
      ir_spec spec;
      at = ir_read_spec(at + 1, &spec);
      print_by_spec(out, &spec, site->types[hole], values[hole]);
    } else if (*at == IR_HOLE) {
      print_value(out, site->types[hole], values[hole]);
    } else {
      fputc(*at, out);
    }
    hole += *at == IR_HOLE;
  }
  uselocale(before);
  if (plain) freelocale(plain);
}

static void print_miss(FILE *out, const site *site, const ir_word *values, const buffer *field) {
  fprintf(out, "%s[", field && field->name ? field->name : site->name);
  for (int k = 0; k < site->value_count; k++) fprintf(out, "%s%" PRId64, k ? ", " : "", (int64_t)values[k]);
  fputs("] is out of range: the indices are [", out);
  if (!field) fprintf(out, "0..%d", site->length);
  for (int k = 0; field && k < field->layout->axes; k++) {
    const ir_axis *axis = &field->layout->axis[k];
    fprintf(out, "%s%" PRId64 "..%" PRId64, k ? ", " : "", axis->begin, axis->begin + axis->extent);
  }
  fputs(site->is_in_block ? "], counted from the start of its mapped block" : "]", out);
}

static void describe_fault(char message[MESSAGE_SIZE], const site *site, const ir_word *values, const buffer *field) {
  FILE *out = fmemopen(message, MESSAGE_SIZE - 1, "w");
  if (!out) {
    snprintf(message, MESSAGE_SIZE, "%s had a fault, with no memory to describe it",
             site->position.kernel ? site->position.kernel : "a write");
    return;
  }
  const ir_position *at = &site->position;
  bool is_own = site->status == TW_ERROR_FULL && at->kernel && strcmp(at->file, OWN_FILE) == 0;
  if (at->kernel && !is_own) fprintf(out, "%s:%d:%d: in kernel %s: ", at->file, at->line, at->column, at->kernel);
  if (site->status == TW_ERROR_ASSERT) fputs(*site->format ? "assertion failed: " : "assertion failed", out);
  if (site->format && !is_own && (*site->format || site->status == TW_ERROR_ASSERT))
    print_format(out, site, values);
  else if (site->status == TW_ERROR_DIVISION)
    fputs("integer division by zero", out);
  else if (site->status == TW_ERROR_FULL)
    fprintf(out, "a write from the host was dropped: a pool of %s is full: its capacity is %" PRIu64, field->name,
            *values);
  else if (site->format)
    fputs("an index is out of range", out);
  else
    print_miss(out, site, values, field);
  if (site->other) fprintf(out, " at %s:%d:%d", site->other->file, site->other->line, site->other->column);
  fclose(out);
}

static void add_warning(reports *self, const site *site, const ir_word *values, const buffer *field) {
  const ir_position *at = &site->position;
  warning **link = &self->warnings;
  for (; *link; link = &(*link)->next)
    if ((*link)->line == at->line && strcmp((*link)->file, at->file) == 0) return;
  warning *added = calloc(1, sizeof *added + strlen(at->file) + 1);
  if (!added) return;
  added->line = at->line;
  memcpy(added->file, at->file, strlen(at->file));
  describe_fault(added->message, site, values, field);
  self->news.last_warning = *link = added;
  if (!self->news.first_warning) self->news.first_warning = added;
  self->has_news = true;
}

static void warn(reports *self, const site *site, const ir_word *values, const buffer *field) {
  bool *is_heard = (bool *)&site->is_heard;
  if (__atomic_load_n(is_heard, __ATOMIC_RELAXED)) return;
  pthread_mutex_lock(&self->lock);
  add_warning(self, site, values, field);
  __atomic_store_n(is_heard, true, __ATOMIC_RELAXED);
  pthread_mutex_unlock(&self->lock);
}

static void report(listener *listener, const site *site, const ir_word *values, const buffer *field) {
  reports *self = (reports *)listener;
  if (site->status == TW_OK && !site->format) {
    atomic_fetch_add_explicit(&self->lists_rebuilt, 1, memory_order_relaxed);
    return;
  }
  if (site->status == TW_ERROR_RANGE && self->warns) {
    warn(self, site, values, field);
    return;
  }
  if (site->status > TW_OK && site->status < TW_ERROR_RANGE) {
    char message[MESSAGE_SIZE] = "";
    describe_fault(message, site, values, field);
    report_failure(self, site->status, "%s", message);
    return;
  }
  /* A loop may fault in every iteration. */
  if (site->status != TW_OK && atomic_load_explicit(&self->fault, memory_order_relaxed) != TW_OK) return;
  pthread_mutex_lock(&self->lock);
  if (site->status == TW_OK) {
    if (!self->stream) self->stream = open_memstream(&self->news.printed, &self->news.length);
    self->has_news = true;
    if (self->stream) print_format(self->stream, site, values);
  } else if (self->fault == TW_OK) {
    describe_fault(self->message, site, values, field);
    self->fault = site->status;
  }
  bool is_lost = site->status == TW_OK && (!self->stream || ferror(self->stream));
  pthread_mutex_unlock(&self->lock);
  if (is_lost) report_failure(self, TW_ERROR_MEMORY, "out of memory for what kernel %s prints", site->position.kernel);
}

void reports_init(reports *self, bool warns) {
  self->warns = warns;
  self->listener.report = report;
  self->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
}

void report_failure(reports *self, tw_status status, const char *format, ...) {
  pthread_mutex_lock(&self->lock);
  if (self->fault == TW_OK || (self->fault >= TW_ERROR_RANGE && self->fault != TW_ERROR_HOST_TASK)) {
    va_list values;
    va_start(values, format);
    vsnprintf(self->message, sizeof self->message, format, values);
    va_end(values);
    self->fault = status;
  }
  pthread_mutex_unlock(&self->lock);
}

tw_status take_fault(reports *self) {
  if (atomic_load_explicit(&self->fault, memory_order_relaxed) == TW_OK) return TW_OK;
  pthread_mutex_lock(&self->lock);
  tw_status status = refuse(self->fault, "%s", self->message);
  self->fault = TW_OK;
  pthread_mutex_unlock(&self->lock);
  return status;
}

news take_news(reports *self) {
  if (!atomic_load_explicit(&self->has_news, memory_order_relaxed)) return (news){0};
  pthread_mutex_lock(&self->lock);
  if (self->stream) fclose(self->stream);
  news taken = self->news;
  self->stream = NULL;
  self->news = (news){0};
  self->has_news = false;
  pthread_mutex_unlock(&self->lock);
  return taken;
}

void reports_free(reports *self) {
  free(take_news(self).printed);
  while (self->warnings) {
    warning *first = self->warnings;
    self->warnings = first->next;
    free(first);
  }
}
