#include "sort.h"

#include <stdlib.h>
#include <string.h>

static int compare(const void* left, const void* right) {
  const float a = *(const float*)left;
  const float b = *(const float*)right;
  return (a > b) - (a < b);
}

const char* demo_sort(const mlrt_host_call* call, void* meeting) {
  const mlrt_operand* x = &call->inputs[0];
  const mlrt_operand* y = &call->outputs[0];
  if (strcmp(x->dtype, "f32") != 0 || x->bytes != y->bytes) return "it sorts f32 into as many";
  if (!meet(meeting)) return "it ran alone";
  memcpy(y->data, x->data, x->bytes);
  qsort(y->data, x->count, sizeof(float), compare);
  return NULL;
}
