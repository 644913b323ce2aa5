/* The boundary between the Runtime and a native provider. PUBLISH, PROVIDER and ENTRYPOINT write
 * the provider's side of it. Structures only ever grow at their end.
 *
 * A function that takes a `mln_native_sink` returns 0, or reports to it once and returns non-zero.
 * No exception crosses. A buffer is a handle, 0 for an empty one; arguments are borrowed, and the
 * receiver of a result releases it.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define MLN_NATIVE_ABI_VERSION 1

/* How a value is passed. */
#define MLN_NATIVE_SCALAR 's' /* Its bits. */
#define MLN_NATIVE_BUFFER 'b' /* A handle. */
#define MLN_NATIVE_BYTES 'm'  /* An argument is an address and a size; a result is a buffer. */
#define MLN_NATIVE_VOID 'v'   /* No result. Only a raw function is told so. */

/* The signature of a raw function, which suits any import and has no `kinds`. It gets the import's
 * kinds as MLN_NATIVE_BYTES, in an extra argument before the others. */
#define MLN_NATIVE_RAW "*"

/* The signature of a host primitive, which suits no import. Its `kinds` are its form, then a letter
 * for each operand. It is called with no session, and the address of an `mlrt_host_call`.
 *
 * An asynchronous one also gets the address of a sink. Unless the call itself fails, it ends by
 * reporting to a copy of that once, on any thread: a failure, or null. */
#define MLN_NATIVE_PRIMITIVE "primitive"
#define MLN_NATIVE_SYNC 'p'
#define MLN_NATIVE_ASYNC 'a'
#define MLN_NATIVE_INPUT 'i'
#define MLN_NATIVE_OUTPUT 'o'
#define MLN_NATIVE_ANY_OPERANDS '*'

typedef struct mln_native_value {
  uint64_t bits;
  uint64_t size;
} mln_native_value;

typedef struct mln_native_text {
  const char* data;
  size_t size;
} mln_native_text;

typedef struct mln_native_diagnostic {
  mln_native_text domain, message, location, help;
  uint32_t code;
} mln_native_diagnostic;

typedef struct mln_native_sink {
  void (*report)(void* target, const mln_native_diagnostic* failure);
  void* target;
} mln_native_sink;

/* What the Runtime offers. A session is valid on the calling thread until that call returns. */
typedef struct mln_native_host {
  uint32_t struct_size;

  int32_t (*buffer_create)(size_t size, const int64_t* shape, size_t rank, uintptr_t* result,
                           mln_native_sink sink);
  int32_t (*buffer_share)(uintptr_t buffer, uintptr_t* result, mln_native_sink sink);
  void (*buffer_release)(uintptr_t buffer);
  size_t (*buffer_size)(uintptr_t buffer);
  /* Returns the rank. `*shape` is valid as long as the handle. */
  size_t (*buffer_shape)(uintptr_t buffer, const int64_t** shape);
  /* The address of `size` bytes at `offset`, valid as long as the handle. A state then stays on
   * the host. */
  int32_t (*buffer_map)(uintptr_t buffer, size_t offset, size_t size, int32_t writable,
                        uint8_t** result, mln_native_sink sink);

  /* The bytes of an asset of the provider's artifact, valid until `stop` returns. */
  int32_t (*artifact_asset)(void* artifact, mln_native_text name, mln_native_text* result,
                            mln_native_sink sink);

  int32_t (*session_asset)(uintptr_t session, mln_native_text name, uintptr_t* result,
                           mln_native_sink sink);
  /* Unless `value` is 0, the state is set to it. */
  int32_t (*session_state)(uintptr_t session, mln_native_text name, size_t size, uintptr_t value,
                           uintptr_t* result, mln_native_sink sink);
  /* The result is a buffer of handles. */
  int32_t (*session_invoke)(uintptr_t session, mln_native_text path, const uintptr_t* inputs,
                            size_t count, uintptr_t* result, mln_native_sink sink);
  int32_t (*session_emit)(uintptr_t session, uintptr_t buffer, size_t offset, mln_native_sink sink);
  /* The result is a buffer with a serialized vector of strings. */
  int32_t (*session_devices)(uintptr_t session, uintptr_t* result, mln_native_sink sink);
  void (*session_cancel)(uintptr_t session);

  /* Fails if a handler promotes the warning to an error. */
  int32_t (*warn)(const mln_native_diagnostic* warning, mln_native_sink sink);

  /* These copy, and leave a state on its device. */
  int32_t (*buffer_read)(uintptr_t buffer, size_t offset, void* bytes, size_t size,
                         mln_native_sink sink);
  int32_t (*buffer_write)(uintptr_t buffer, size_t offset, const void* bytes, size_t size,
                          mln_native_sink sink);
  int32_t (*buffer_copy)(uintptr_t source, uintptr_t destination, mln_native_sink sink);
} mln_native_host;

typedef struct mln_native_function {
  const char* module;
  const char* name;
  const char* signature; /* Compared with the import's, as text. */
  const char* kinds;     /* That of the result, then one for each argument. */
} mln_native_function;

typedef struct mln_native_provider {
  uint32_t abi_version;
  uint32_t struct_size;
  const mln_native_function* functions;
  size_t function_count;
  const char* const* methods; /* Of ENTRYPOINT and ENTRYPOINTS. */
  size_t method_count;

  /* Called first. A library is loaded anew for each Runtime and artifact. */
  int32_t (*attach)(const mln_native_host* host, void* artifact, mln_native_sink sink);
  /* Make and destroy the PROVIDER instance. Not called by a build. */
  int32_t (*start)(mln_native_sink sink);
  void (*stop)(void);

  /* Any number of threads may be in these at once. */
  int32_t (*call)(size_t function, uintptr_t session, const mln_native_value* arguments,
                  uint64_t* result, mln_native_sink sink);
  int32_t (*invoke)(size_t method, uintptr_t session, uintptr_t input, uintptr_t* result,
                    mln_native_sink sink);
  /* A buffer with the `name` of the object that has `method`. */
  int32_t (*object_name)(size_t method, uintptr_t* result, mln_native_sink sink);
} mln_native_provider;

/* The one symbol that a provider exports. Null if it is out of memory. */
__attribute__((visibility("default"))) const mln_native_provider* mln_native_module(void);

#ifdef __cplusplus
}
#endif
