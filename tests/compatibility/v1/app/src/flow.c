#include <mln/c/sdk.h>

MLN_IMPORT(text, count_vowels, uint32_t, (mln_string_view));

/* Each letter is the decoder's next token. Emits a row of floats for each. */
static mln_buffer forward(mln_buffer input) {
  if (mln_size(input) == 0) mln_raise((mln_error){"app", 7, "pass some", NULL}, "no letters");
  const uint32_t elements = *(const uint32_t*)mln_contents(mln_asset("cache-elements"));
  const mln_buffer position = mln_state("position", sizeof(int32_t));
  for (const char* letter = mln_contents(input); *letter != 0; ++letter) {
    int32_t at;
    mln_read(position, 0, &at, sizeof at);
    const int32_t token = *letter - 'a';
    const mln_buffer inputs[] = {mln_copy(&token, sizeof token), mln_copy(&at, sizeof at),
                                 mln_state("wide", 4 * elements),
                                 mln_state("narrow", 2 * elements)};
    mln_buffer results[3];
    mln_invoke_many("decoder.forward", inputs, 4, results, 3);
    ++at;
    mln_write(position, 0, &at, sizeof at);
    if (mln_dimension(results[0], 0) == 1) mln_emit(results[0]);
  }
  return (mln_buffer){0};
}
MLN_ENTRYPOINT(forward);

static mln_buffer describe(mln_buffer input) {
  const mln_string_view text = {mln_contents(input), mln_size(input)};
  const uint32_t vowels = count_vowels(text);
  if (vowels == 0) mln_warn((mln_error){"app", 8, NULL, NULL}, "no vowels");
  const mln_buffer earlier = mln_state("earlier", 2);
  mln_set_state("copy", mln_clone(earlier));
  return mln_format("%s has %u vowels on %s", text.data, (unsigned)vowels,
                    (const char*)mln_contents(mln_devices()));
}
MLN_ENTRYPOINT(describe);

static mln_buffer stop(mln_buffer input) {
  mln_cancel();
  mln_emit(input);
  return input;
}
MLN_ENTRYPOINT(stop);
