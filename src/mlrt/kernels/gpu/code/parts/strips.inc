// A product with few rows, which is as fast as its weights can be read. A workgroup has `kRows` rows
// and `kStripWords` neighbouring strips of weights, and its threads share out the inputs.

#include "parts/weights.inc"
#define ISSUES_LOADS

CONSTANT int kStreams = kThreads / kStripWords;
CONSTANT int kSums = kRows * kWordQuads;
// Fewer where a word is more work, which also takes more registers.
CONSTANT int kDepth = kRows > 1 ? 2 : (kWordInputs > 4 ? kWordsInFlight / 2 : kWordsInFlight);

vec4 sums[kSums];

#ifdef HAS_SCALES
VIEW(0, vec4, source_quads, source)

vec4 word_product(Word word, int quad, int first) {
  vec4 sum = splat(0.0f);
  UNROLL for (int i = 0; i < kWordInputs; i += 4) {
    vec4 x = source_quads[uint(first + i) / 4];
    UNROLL for (int j = 0; j < 4; ++j) sum += codes_of(word, quad, i + j) * x[j];
  }
  return scaled(word, sum);
}
#else
vec4 word_product(Word word, int quad, int first) {
  return codes_of(word, quad, 0) * source[first];
}
#endif

// What is past the last slice or row repeats it, so that no load waits for a branch.
void add_words(int strip, int first_slice, int slices, int first_row) {
  Word words[kDepth];
  UNROLL for (int i = 0; i < kDepth; ++i) {
    words[i] = load_word(strip, min(first_slice + i * kStreams, slices - 1), inputs);
  }
  issue_loads();
  UNROLL for (int i = 0; i < kDepth; ++i) {
    int slice = first_slice + i * kStreams;
    UNROLL for (int j = 0; j < kSums; ++j) {
      int row = kRows == 1 ? 0 : min(first_row + j / kWordQuads, rows - 1);
      int first = row * inputs + min(slice, slices - 1) * kWordInputs;
      vec4 sum = sums[j] + word_product(words[i], j % kWordQuads, first);
      sums[j] = slice < slices ? sum : sums[j];
    }
  }
}

void run() {
  int bands = kRows == 1 ? 1 : blocks_of(rows, kRows);
  int first_row = group_index() % bands * kRows;
  int first_strip = group_index() / bands * kStripWords;
  if (first_strip * kWordRows >= outputs) return;
  int strip = first_strip + thread_index() % kStripWords;
  int stream = thread_index() / kStripWords;

  UNROLL for (int j = 0; j < kSums; ++j) sums[j] = splat(0.0f);
  int slices = inputs / kWordInputs;
  int done = 0;
  KEEP_LOOP do {
    add_words(strip, done + stream, slices, first_row);
    done += kDepth * kStreams;
  } while (done < slices);

  // Every thread gets each total, and keeps at most one number to store.
  float own = 0.0f;
  UNROLL for (int j = 0; j < kSums; ++j) {
    vec4 total = sum_across_group(sums[j], kStripWords);
    if (stream / 4 == j) own = pick(total, stream % 4);
  }
  if (stream < 4 * kSums) {
    store_sum(first_row + stream / kWordRows, strip * kWordRows + stream % kWordRows, own);
  }
}
