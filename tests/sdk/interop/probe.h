/* The functions that each provider here publishes, for C. F is MLN_IMPORT or MLN_PUBLISH. */
#pragma once

#include <mln/c/sdk.h>

typedef struct point {
  float x, y;
} point;
MLN_SEQUENCE(points, point, "span<8 bytes>");
MLN_SEQUENCE(name_and_age, uint8_t, "tuple<string, u32>");

#define PROBE_FUNCTIONS(F)                                                               \
  F(probe, describe, mln_string, (int32_t, uint32_t, int64_t, uint64_t, float, double)); \
  F(probe, low_half, int32_t, (int64_t));                                                \
  F(probe, shifted, uint64_t, (uint32_t));                                               \
  F(probe, narrowed, float, (double));                                                   \
  F(probe, area, double, (points));                                                      \
  F(probe, squares, mln_vector_i32, (mln_span_i32));                                     \
  F(probe, age, uint32_t, (name_and_age, uint32_t));                                     \
  F(probe, renamed, mln_serialized, (mln_serialized, mln_string_view));                  \
  F(probe, reversed, mln_buffer, (mln_buffer));                                          \
  F(probe, mark, void, (mln_buffer));                                                    \
  F(probe, twice, mln_buffer, (mln_buffer));                                             \
  F(probe, fail, void, (void))
