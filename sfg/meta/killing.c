/* Reaching definitions over a task's control-flow graph. Each address has one definition of interest, the cell's
 * value on entry, and a store to the address kills it.
 *
 * An address is a place and the linear forms of its indices. One that names a value made in a loop means another cell
 * in each round, which does no harm: its entry value reaches the loop's head from outside, so each round starts with
 * it alive. */
#include "sfg/meta/killing.h"

#include "sfg/base/bits.h"
#include "sfg/meta/cfg.h"
#include <string.h>

/* Missing a match only keeps an entry value alive, so the search is bounded. So are the addresses: the last stands for
 * all further ones, and no store kills it. */
enum { ADDRESSES_SEARCHED = 64, LAST_ADDRESS = 4095 };

static bool same_address(const facts *facts, const ir_inst *a, const ir_inst *b) {
  for (int k = 0; k < ir_index_count(a); k++) {
    const fact *x = fact_of(facts, a->args[k]), *y = fact_of(facts, b->args[k]);
    if (!linear_equal(&x->form, &y->form)) return false;
    if (a->args[k]->type != b->args[k]->type && !(x->exact && y->exact)) return false;
  }
  return true;
}

static int number_addresses(arena *arena, const facts *facts, const places *places, const cfg *graph, int *address) {
  ir_block *distinct = NEW_ARRAY(arena, ir_block, places->field_count);
  int count = 0;
  EACH (node, *graph) {
    EACH (access, node->accesses) {
      ir_block *seen = &distinct[place_of(places, *access)];
      int match = seen->count - 1, last = (int)max64(0, seen->count - ADDRESSES_SEARCHED);
      while (match >= last && !same_address(facts, seen->items[match], *access)) match--;
      address[(*access)->id] = match >= last ? address[seen->items[match]->id] : (int)min64(count++, LAST_ADDRESS);
      if (match < last) PUSH(arena, *seen, *access);
    }
  }
  return (int)min64(count, LAST_ADDRESS + 1);
}

killing find_killing(arena *arena, const facts *facts, const places *places) {
  int ids = facts->function->id_count, *address = NEW_ARRAY(arena, int, ids);
  cfg graph = cfg_of(arena, facts->function);
  killing result = {NEW_ARRAY(arena, bool, ids), NEW_ARRAY(arena, bool, ids)};
  /* A row for the end of each node, and one to work in. */
  bit_rows alive = bit_rows_create(arena, graph.count + 1, number_addresses(arena, facts, places, &graph, address));
  uint64_t *now = bit_row(alive, graph.count);
  size_t row_bytes = (size_t)alive.words * sizeof *now;

  for (bool changed = true; changed;) {
    changed = false;
    for (int at = 0; at < graph.count; at++) {
      memset(now, at == 0 ? 0xff : 0, row_bytes);
      EACH (predecessor, graph.items[at].predecessors) bits_unite(now, bit_row(alive, *predecessor), alive.words);
      EACH (access, graph.items[at].accesses) {
        int bit = address[(*access)->id];
        result.reaches[(*access)->id] = bit_test(now, bit);
        if ((*access)->op == IR_STORE && bit != LAST_ADDRESS) bit_clear(now, bit);
      }
      changed |= memcmp(now, bit_row(alive, at), row_bytes) != 0;
      memcpy(bit_row(alive, at), now, row_bytes);
    }
  }
  EACH (node, graph)
    EACH (access, node->accesses)
      result.survives[(*access)->id] = bit_test(bit_row(alive, graph.count - 1), address[(*access)->id]);
  return result;
}
