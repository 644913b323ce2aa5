// Begins a kernel of `mln_cache_attention_*`.
//
// With few queries, their positions are split into parts, so that there are workgroups for a whole
// card. The scratch memory then has `head_size + kPartExtras` numbers for each part of each query.

#define BINDINGS(READ, WRITE) \
  READ(0, float, queries) READ(1, uint, cache) WRITE(2, float, result) WRITE(3, float, scratch)
#define CONSTANTS(INT)                                                                     \
  INT(rows) INT(heads) INT(kv_heads) INT(head_size) INT(capacity) INT(layer) INT(position) \
  INT(scale_bits)
#include "begin.inc"
#include "parts/normalize.inc"

// Both kernels have a workgroup along z for each part.
int part_offset(int query_index, int part) {
  return (query_index * groups_z() + part) * (head_size + kPartExtras);
}
