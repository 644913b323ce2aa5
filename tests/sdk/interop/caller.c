#include "probe.h"

PROBE_FUNCTIONS(MLN_IMPORT);

static mln_buffer forward(mln_buffer input) {
  const mln_string text = describe(-1, UINT32_MAX, INT64_MIN, UINT64_MAX, 0.5F, -0.25);
  const mln_vector_i32 some = squares((mln_span_i32){(int32_t[]){-3, 4}, 2});
  const mln_serialized label =
      renamed((mln_serialized){(const uint8_t*)"old", 3}, (mln_string_view){"er", 2});
  mln_buffer shared = mln_clone(input);
  mark(shared);
  float two = 0;
  mln_read(twice(mln_copy(&(float){1}, sizeof(float))), 0, &two, sizeof two);
  return mln_format("%s|%d %llu %g %g|%zu %d %d %zu|%u %s|%s %s %s|%g", text.data,
                    low_half(-((int64_t)1 << 32) - 7), (unsigned long long)shifted(UINT32_MAX),
                    narrowed(1.5), area((points){(point[]){{1, 2}, {3, 4}}, 2}), some.size,
                    some.data[0], some.data[1], squares((mln_span_i32){NULL, 0}).size,
                    age((name_and_age){(const uint8_t*)"\1\0\0\0x\4\0\0\0\50\0\0\0", 13}, 2),
                    (const char*)label.data, (char*)mln_contents(reversed(input)),
                    (char*)mln_contents(reversed(mln_asset("digits"))), (char*)mln_contents(shared),
                    two);
}

static mln_buffer failure(mln_buffer input) {
  fail();
  return input;
}

MLN_ENTRYPOINT(forward);
MLN_ENTRYPOINT(failure);
