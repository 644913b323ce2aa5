#include <string.h>

#include <mln/c/sdk.h>

static float copy(const mlrt_host_call* call) {
  memcpy(call->outputs[0].data, call->inputs[0].data, call->inputs[0].bytes);
  return *(const float*)call->inputs[0].data;
}

static void now(const mlrt_host_call* call) {
  if (copy(call) == 6) mln_raise((mln_error){"c", 6}, "no luck in C");
}
MLN_PRIMITIVE(c, now, 1, 1);

static void later(const mlrt_host_call* call, mlrt_completion completion) {
  const float first = copy(call);
  if (first == 7) mln_raise((mln_error){"c", 7}, "no start in C");
  completion.finish(completion.target, first == 8 ? "no end in C" : NULL);
}
MLN_ASYNC_PRIMITIVE(c, later, 1, 1);
