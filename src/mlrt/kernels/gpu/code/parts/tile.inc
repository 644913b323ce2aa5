// A product in square tiles. The workgroup stages `kTileDepth` inputs of both sides in shared memory,
// and each thread sums 8 rows by 4 outputs.
//
// It needs `stage_rows(first_row, first_input)`, which fills `row_tile`, with zeros past the last
// input, and `store_sum(row, column, sum)`.

#include "parts/weights.inc"

SHARED vec4 weight_tile[kTileDepth][kTileQuads];

void stage_weights(int first_column, int first_input, int width) {
  int slices = kTileDepth / kWordInputs;
  int words = kTileSize / kWordRows * slices;
  KEEP_LOOP for (int at = thread_index(); at < words; at += kThreads) {
    int slice = at / kLanes % slices;
    int strip = at / kLanes / slices * kLanes + at % kLanes;
    int first = first_input + slice * kWordInputs;
    bool is_inside = first < width && first_column + strip * kWordRows < outputs;
    Word word = load_word(is_inside ? first_column / kWordRows + strip : 0,
                          is_inside ? first / kWordInputs : 0, width);
    UNROLL for (int quad = 0; quad < kWordQuads; ++quad) {
      UNROLL for (int i = 0; i < kWordInputs; ++i) {
        vec4 values = scaled(word, codes_of(word, quad, i));
        weight_tile[slice * kWordInputs + i][strip * kWordQuads + quad] =
            is_inside ? values : splat(0.0f);
      }
    }
  }
}

// Neighbouring workgroups have the same rows.
int tile_row() {
  return group_index() / blocks_of(outputs, kTileSize) * kTileSize;
}

void multiply_tile(int width) {
  int first_row = tile_row();
  int first_column = group_index() % blocks_of(outputs, kTileSize) * kTileSize;
  int column_quad = thread_index() % kTileQuads;
  int row_quad = thread_index() / kTileQuads * 2;

  vec4 sums[8];
  UNROLL for (int i = 0; i < 8; ++i) sums[i] = splat(0.0f);
  KEEP_LOOP for (int first = 0; first < width; first += kTileDepth) {
    stage_rows(first_row, first);
    stage_weights(first_column, first, width);
    barrier();
    UNROLL_SOME for (int k = 0; k < kTileDepth; ++k) {
      vec4 factors = weight_tile[k][column_quad];
      vec4 upper = row_tile[k][row_quad];
      vec4 lower = row_tile[k][row_quad + 1];
      UNROLL for (int i = 0; i < 4; ++i) {
        sums[i] += factors * upper[i];
        sums[4 + i] += factors * lower[i];
      }
    }
    barrier();
  }

  // The sums move up, so that there is one copy of `store_sum` and they stay in registers.
  KEEP_LOOP for (int row = 0; row < 8; ++row) {
    KEEP_LOOP for (int i = 0; i < 4; ++i) {
      store_sum(first_row + 4 * row_quad + row, first_column + 4 * column_quad + i,
                pick(sums[0], i));
    }
    UNROLL for (int i = 0; i < 7; ++i) sums[i] = sums[i + 1];
  }
}
