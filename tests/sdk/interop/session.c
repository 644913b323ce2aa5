/* Every call that orchestration and providers have in common. It is built as each of the two. */

#include <string.h>

#include <mln/c/sdk.h>

static mln_buffer stream(mln_buffer input) {
  const char* text = mln_contents(input);
  for (const char* rest = text; *rest != '\0'; ++rest) {
    mln_buffer piece = mln_format("%s,", rest);
    mln_emit(piece);
    mln_release(piece);
  }
  mln_free(text);
  mln_free(NULL);
  return input;
}

static mln_buffer stateful(mln_buffer input) {
  const int first = *(unsigned char*)mln_contents(mln_state("fresh", 1));
  mln_write(mln_set_state("last", input), 0, "#", 1);
  return mln_format("%d %s %s %s", first, (char*)mln_contents(mln_state("last", mln_size(input))),
                    (char*)mln_contents(input), (char*)mln_contents(mln_devices()));
}

static mln_buffer tensors(mln_buffer input) {
  const mln_buffer inputs[] = {mln_tensor(NULL, 6 * sizeof(float), (int64_t[]){2, 3}, 2), input};
  mln_buffer results[2];
  mln_invoke_many("rows.forward", inputs, 2, results, 2);
  const float* sums = mln_contents(results[0]);
  return mln_format("%zu %d %d %g %g", mln_rank(results[0]), (int)mln_dimension(results[0], 0),
                    (int)mln_dimension(results[0], 1), sums[5], *(float*)mln_contents(results[1]));
}

static mln_buffer misbehave(mln_buffer input) {
  const char* how = mln_contents(input);
  const mln_error error = {"app", 12, "shorten it", "prompt"};
  mln_buffer four = mln_zeros(4);
  char byte;
  if (strcmp(how, "raise") == 0) mln_raise(error, "%d is {} too long", 99);
  if (strcmp(how, "warn") == 0) mln_warn((mln_error){"app", 13}, "mind the %s", "gap");
  if (strcmp(how, "released") == 0) mln_release(four), mln_size(four);
  if (strcmp(how, "forged") == 0) return (mln_buffer){123456};
  if (strcmp(how, "outside") == 0) mln_read(four, 4, &byte, 1);
  if (strcmp(how, "asset") == 0) mln_write(mln_asset("digits"), 0, "x", 1);
  if (strcmp(how, "axis") == 0) mln_dimension(four, 0);
  if (strcmp(how, "graph") == 0) mln_invoke("nothing.forward", four);
  if (strcmp(how, "results") == 0) mln_invoke_many("doubler.forward", &four, 1, NULL, 0);
  if (strcmp(how, "huge") == 0) mln_alloc(SIZE_MAX / 2, 4);
  if (strcmp(how, "free") == 0) mln_free("static");
  if (strcmp(how, "cancel") == 0) mln_cancel(), mln_emit(four);
  return (mln_buffer){0};
}

MLN_ENTRYPOINT(stream);
MLN_ENTRYPOINT(stateful);
MLN_ENTRYPOINT(tensors);
MLN_ENTRYPOINT(misbehave);
