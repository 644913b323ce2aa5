// What a workgroup of attention works on: four queries that have the same keys, and up to `kThreads`
// columns of their results.

// Which query of `queries` each one is. A spare one repeats the last.
ivec4 query_indices;
// Each sees the positions from its begin to before its end.
ivec4 begins;
ivec4 ends;

// The workgroups that differ only in their columns are neighbours.
int piece_index() {
  return group_index() / blocks_of(head_size, kThreads);
}

int first_column() {
  return group_index() % blocks_of(head_size, kThreads) * kThreads;
}
