#include <vowels.h>

#include <mln/c/sdk.h>

static uint32_t count_vowels(mln_string_view text) {
  return vowels_in(text.data, text.size);
}
MLN_PUBLISH(text, count_vowels, uint32_t, (mln_string_view));

static void negate(const mlrt_host_call* call) {
  const float* x = call->inputs[0].data;
  float* y = call->outputs[0].data;
  for (size_t i = 0; i < call->inputs[0].count; ++i) y[i] = -x[i];
}
MLN_PRIMITIVE(text, negate, 1, 1);

/* Emits the motto and the earlier input, and then how many steps the decoder has made. */
static mln_buffer recall(mln_buffer input) {
  mln_emit(mln_asset("motto"));
  mln_emit(mln_state("earlier", mln_size(input)));
  mln_set_state("earlier", input);
  int32_t position;
  mln_read(mln_state("position", sizeof position), 0, &position, sizeof position);
  mln_emit(mln_format("%d", (int)position));
  return (mln_buffer){0};
}
MLN_ENTRYPOINT(recall);
