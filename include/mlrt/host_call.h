/* What a host primitive gets from the graph that calls it. This is C11, and the same for a function
 * that is registered with GraphRT and for one that a native provider publishes.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A dense, row-major tensor in host memory, wherever the graph runs. A scalar has rank 0. */
typedef struct mlrt_operand {
  void* data;
  size_t count; /* Of elements. */
  size_t bytes;
  const int64_t* shape;
  size_t rank;
  const char* dtype; /* Such as "f32", "bf16", "i64", "u8" or "bool". */
} mlrt_operand;

/* It and all that it points at are valid until the primitive ends, even if the graph's call has
 * failed or was cancelled before that. Any thread may use it. */
typedef struct mlrt_host_call {
  const mlrt_operand* inputs; /* Never write to these. */
  size_t input_count;
  const mlrt_operand* outputs; /* They start with unspecified contents. */
  size_t output_count;
  /* Non-zero once nobody wants the outputs. The primitive may then end without writing them. */
  int (*is_cancelled)(const struct mlrt_host_call* call);
} mlrt_host_call;

/* Ends an asynchronous primitive: call `finish(target, error)` exactly once, on any thread. `error`
 * is null for success, or a text that says what went wrong, which is copied. */
typedef struct mlrt_completion {
  void (*finish)(void* target, const char* error);
  void* target;
} mlrt_completion;

#ifdef __cplusplus
}
#endif
