#include <inttypes.h>
#include <string.h>

#include "probe.h"

static mln_string describe(int32_t a, uint32_t b, int64_t c, uint64_t d, float e, double f) {
  mln_buffer text = mln_format("%d %u %" PRId64 " %" PRIu64 " %g %g", a, b, c, d, e, f);
  return (mln_string){mln_contents(text), mln_size(text)};
}

static int32_t low_half(int64_t value) {
  return (int32_t)value;
}

static uint64_t shifted(uint32_t value) {
  return (uint64_t)value << 32;
}

static float narrowed(double value) {
  return (float)value;
}

static double area(points corners) {
  double sum = 0;
  for (size_t i = 0; i < corners.size; ++i) sum += corners.data[i].x * corners.data[i].y;
  return sum;
}

static mln_vector_i32 squares(mln_span_i32 values) {
  int32_t* result = mln_alloc(values.size, sizeof *result);
  for (size_t i = 0; i < values.size; ++i) result[i] = values.data[i] * values.data[i];
  return (mln_vector_i32){result, values.size};
}

static uint32_t age(name_and_age person, uint32_t years) {
  return person.data[person.size - 4] + years;
}

static mln_serialized renamed(mln_serialized label, mln_string_view suffix) {
  uint8_t* result = mln_alloc(label.size + suffix.size, 1);
  memcpy(result, label.data, label.size);
  memcpy(result + label.size, suffix.data, suffix.size);
  return (mln_serialized){result, label.size + suffix.size};
}

static mln_buffer reversed(mln_buffer text) {
  const mln_bytes bytes = mln_bytes_of(text);
  mln_buffer result = mln_zeros(bytes.size);
  for (size_t i = 0; i < bytes.size; ++i) mln_write(result, bytes.size - 1 - i, &bytes.data[i], 1);
  return result;
}

static void mark(mln_buffer text) {
  mln_write(text, 0, mln_instance(), 1);
}

static mln_buffer twice(mln_buffer numbers) {
  return mln_invoke("doubler.forward", numbers);
}

static void fail(void) {
  mln_raise((mln_error){"probe", 7, "try again"}, "no %s", "luck");
}

PROBE_FUNCTIONS(MLN_PUBLISH);

static void* create(void) {
  return (void*)&mln_asset_bytes("digits").data[3];
}

/* Not even this may take the host down. */
static void destroy(void* instance) {
  mln_raise((mln_error){"probe", 8}, "cannot destroy %p", instance);
}

MLN_PROVIDER(create, destroy);

MLN_IMPORT(elsewhere, answer, int32_t, (void));

static mln_buffer import_natively(mln_buffer input) {
  answer();
  return input;
}

MLN_ENTRYPOINT(import_natively);
