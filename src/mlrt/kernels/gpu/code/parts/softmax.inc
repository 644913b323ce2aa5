// Attention in one pass over the positions, `kThreads` at a time. Each thread scores one position,
// and then sums one column of the values over its share of them.
//
// It needs `queries.inc`, `key_at(position, i)`, `value_at(position, i)`, `mask_at(query, position)`
// and `store_sum(query_index, column, sum, largest, total)`.

SHARED vec4 query_tile[kLargestHead];
// The weights of the positions, and at last the threads' sums.
SHARED vec4 exchanged[kThreads];

CONSTANT float kLowest = -3.402823466e38f;
// A weight of zero would let a NaN through from a value that the query does not see.
CONSTANT float kUnseen = -1.0f;

void stage_queries() {
  KEEP_LOOP for (int i = thread_index(); i < head_size; i += kThreads) {
    vec4 elements;
    UNROLL for (int q = 0; q < 4; ++q) elements[q] = queries[query_indices[q] * head_size + i];
    query_tile[i] = elements;
  }
  barrier();
}

bool sees(int q, int at) {
  return at >= begins[q] && at < ends[q];
}

vec4 scores_at(int at, int end) {
  vec4 scores = splat(0.0f);
  int size = at < end ? head_size : 0;
  OVERLAP_LOADS for (int i = 0; i < size; ++i) scores += query_tile[i] * key_at(at, i);
  UNROLL for (int q = 0; q < 4; ++q) {
    scores[q] = sees(q, at) ? scores[q] * intBitsToFloat(scale_bits) + mask_at(q, at) : kLowest;
  }
  return scores;
}

// Of the `count` positions from `first`, adds number `own` and some more, `stride` apart.
vec4 add_values(vec4 sums, int first, int own, int stride, int count, int column) {
  float loaded[kValuesInFlight];
  UNROLL for (int i = 0; i < kValuesInFlight; ++i) {
    loaded[i] = value_at(first + min(own + i * stride, count - 1), column);
  }
  UNROLL for (int i = 0; i < kValuesInFlight; ++i) {
    vec4 factors = exchanged[min(own + i * stride, count - 1)];
    UNROLL for (int q = 0; q < 4; ++q) {
      bool is_seen = floatBitsToUint(factors[q]) != floatBitsToUint(kUnseen);
      sums[q] = is_seen && own + i * stride < count ? sums[q] + factors[q] * loaded[i] : sums[q];
    }
  }
  return sums;
}

// Over the positions that any of the queries sees, or with many workgroups along z, a part of them.
void attend() {
  int begin = min(min(begins.x, begins.y), min(begins.z, begins.w));
  int end = max(max(ends.x, ends.y), max(ends.z, ends.w));
  int columns = min(head_size - first_column(), kThreads);
  int streams = kThreads / columns;
  int stream = thread_index() / columns;
  int column = first_column() + thread_index() % columns;
  stage_queries();

  vec4 largest = splat(kLowest);
  vec4 totals = splat(0.0f);
  vec4 sums = splat(0.0f);
  int stride = groups_z() * kThreads;
  KEEP_LOOP for (int first = begin + group_z() * kThreads; first < end; first += stride) {
    int at = first + thread_index();
    vec4 scores = scores_at(at, end);
    vec4 larger = max(largest, max_across_group(scores));
    vec4 factors;
    UNROLL for (int q = 0; q < 4; ++q) {
      float decay = exp(largest[q] - larger[q]);
      factors[q] = sees(q, at) ? exp(scores[q] - larger[q]) : kUnseen;
      totals[q] = totals[q] * decay + (sees(q, at) ? factors[q] : 0.0f);
      sums[q] *= decay;
    }
    largest = larger;
    exchanged[thread_index()] = factors;
    barrier();
    int count = stream < streams ? min(end - first, kThreads) : 0;
    KEEP_LOOP for (int i = stream; i < count; i += kValuesInFlight * streams) {
      sums = add_values(sums, first, i, streams, count, column);
    }
  }

  totals = sum_across_group(totals, 1);
  exchanged[thread_index()] = sums;
  barrier();
  if (stream != 0) return;
  KEEP_LOOP for (int i = 1; i < streams; ++i) sums += exchanged[i * columns + thread_index()];
  UNROLL for (int q = 0; q < 4; ++q) {
    store_sum(query_indices[q], column, sums[q], largest[q], totals[q]);
  }
}
