/* Orchestration and native providers in C11. The same calls work in both.
 *
 *     static mln_buffer forward(mln_buffer input) { return mln_invoke("net.forward", input); }
 *     MLN_ENTRYPOINT(forward);
 *
 * Nothing here returns an error. A call that fails does not return: it fails the invocation, and
 * the host gets a diagnostic. Nothing leaks then, because every buffer and every `mln_alloc`
 * belongs to the entrypoint or published function that is running, and is released when that ends.
 * Lasting data goes in `mln_state`. Use these calls only on the thread that the Runtime called.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include <mln/c/binding.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Values that cross an import */

/* Bytes that the Runtime holds, and optionally their shape as a tensor. `{0}` is an empty one. */
typedef struct mln_buffer {
  uint32_t id;
} mln_buffer;

MLN_DETAIL_TYPE(void, "void", MLN_NATIVE_SCALAR, 0, 1);
MLN_DETAIL_TYPE(int32_t, "i32", MLN_NATIVE_SCALAR, 4, 4);
MLN_DETAIL_TYPE(uint32_t, "u32", MLN_NATIVE_SCALAR, 4, 4);
MLN_DETAIL_TYPE(int64_t, "i64", MLN_NATIVE_SCALAR, 8, 8);
MLN_DETAIL_TYPE(uint64_t, "u64", MLN_NATIVE_SCALAR, 8, 8);
MLN_DETAIL_TYPE(float, "f32", MLN_NATIVE_SCALAR, 4, 4);
MLN_DETAIL_TYPE(double, "f64", MLN_NATIVE_SCALAR, 8, 8);
MLN_DETAIL_TYPE(mln_buffer, "Buffer", MLN_NATIVE_BUFFER, 4, 4);

/* Declares `Name` as a view of `size` elements, for use in MLN_IMPORT and MLN_PUBLISH. `spelling`
 * is its name in a signature, which error E3802 shows for any C++ type. */
#define MLN_SEQUENCE(Name, Element, spelling) \
  typedef struct Name {                       \
    const Element* data;                      \
    size_t size;                              \
  } Name;                                     \
  MLN_DETAIL_TYPE(Name, spelling, MLN_NATIVE_BYTES, sizeof(Element), __alignof__(Element))

MLN_SEQUENCE(mln_bytes, uint8_t, "span<byte>");
MLN_SEQUENCE(mln_string_view, char, "span<byte>");
MLN_SEQUENCE(mln_span_i32, int32_t, "span<i32>");
MLN_SEQUENCE(mln_span_u32, uint32_t, "span<u32>");
MLN_SEQUENCE(mln_span_i64, int64_t, "span<i64>");
MLN_SEQUENCE(mln_span_u64, uint64_t, "span<u64>");
MLN_SEQUENCE(mln_span_f32, float, "span<f32>");
MLN_SEQUENCE(mln_span_f64, double, "span<f64>");
MLN_SEQUENCE(mln_string, char, "string");
MLN_SEQUENCE(mln_vector_u8, uint8_t, "vector<byte>");
MLN_SEQUENCE(mln_vector_i32, int32_t, "vector<i32>");
MLN_SEQUENCE(mln_vector_u32, uint32_t, "vector<u32>");
MLN_SEQUENCE(mln_vector_i64, int64_t, "vector<i64>");
MLN_SEQUENCE(mln_vector_u64, uint64_t, "vector<u64>");
MLN_SEQUENCE(mln_vector_f32, float, "vector<f32>");
MLN_SEQUENCE(mln_vector_f64, double, "vector<f64>");
/* The encoding of a C++ type that has serialization traits of its own. */
MLN_SEQUENCE(mln_serialized, uint8_t, "serialized");

/* Buffers. Access outside one is E1101, a write to an asset E1102, and a released one E3827. */

mln_buffer mln_zeros(size_t size);
mln_buffer mln_copy(const void* data, size_t size);
/* For a graph input whose shape cannot be inferred from its size. Null `data` gives zeros. */
mln_buffer mln_tensor(const void* data, size_t size, const int64_t* shape, size_t rank);
/* What `printf` would write, with no null byte after it. */
__attribute__((format(printf, 1, 2))) mln_buffer mln_format(const char* format, ...);
/* A writable copy, with the same shape. */
mln_buffer mln_clone(mln_buffer buffer);
/* Releases it early, as a long loop should. */
void mln_release(mln_buffer buffer);

size_t mln_size(mln_buffer buffer);
/* 0 if it was given no shape. A graph's results have theirs. */
size_t mln_rank(mln_buffer buffer);
int64_t mln_dimension(mln_buffer buffer, size_t axis);
void mln_read(mln_buffer buffer, size_t offset, void* destination, size_t size);
void mln_write(mln_buffer buffer, size_t offset, const void* source, size_t size);
/* A copy of all its bytes and then a null byte, in memory from `mln_alloc`. */
void* mln_contents(mln_buffer buffer);

/* Memory */

/* Zeros, aligned for any type, until the running function ends. Never null. */
__attribute__((malloc, returns_nonnull)) void* mln_alloc(size_t count, size_t size);
/* Frees it early. Null does nothing, and other memory is E3827. */
void mln_free(const void* memory);

/* The calling Session. <mln/runtime/runtime.hpp> gives each call's rules. */

/* Runs a graph of one input and one result, such as `net.forward`. */
mln_buffer mln_invoke(const char* path, mln_buffer input);
/* Runs any graph. Fails with E3119 unless it has `result_count` results. */
void mln_invoke_many(const char* path, const mln_buffer* inputs, size_t input_count,
                     mln_buffer* results, size_t result_count);
/* The storage called `name`, which starts as zeros and lasts as long as the Session. */
mln_buffer mln_state(const char* name, size_t size);
/* Likewise, and sets it to a copy of `value`. */
mln_buffer mln_set_state(const char* name, mln_buffer value);
/* A packed file, read-only and uncopied. */
mln_buffer mln_asset(const char* name);
/* Streams a value to the host, which then does not get the entrypoint's result. */
void mln_emit(mln_buffer buffer);
/* The URIs of the devices in use, each followed by a newline. */
mln_buffer mln_devices(void);
void mln_cancel(void);

/* Errors */

/* One kind of failure. `help` says what the user can do, and it and `location` may be null. */
typedef struct mln_error {
  const char* domain;
  uint32_t code;
  const char* help;
  const char* location;
} mln_error;

__attribute__((noreturn, format(printf, 2, 3))) void mln_raise(mln_error error, const char* format,
                                                               ...);
/* Does not return if the host makes the warning an error. */
__attribute__((format(printf, 2, 3))) void mln_warn(mln_error error, const char* format, ...);

/* Exports and imports */

/* Exports `mln_buffer function(mln_buffer input)`. One named `forward` is the package's entrypoint,
 * and any other is `<package>.<function>`. */
#define MLN_ENTRYPOINT(function) MLN_DETAIL_ENTRYPOINT(function)

/* Defines `static Result name(Parameters)` in orchestration, which calls a provider:
 *
 *     MLN_IMPORT(text, count, uint32_t, (mln_bytes, float));
 *
 * There are at most 12 parameters, or `(void)`, and each type is one of the names above. A result
 * that is a sequence is in memory from `mln_alloc`, with a null byte after it. */
#define MLN_IMPORT(module, name, Result, Parameters) \
  MLN_DETAIL_IMPORT(module, name, Result, Parameters)

/* Publishes the function `name` of a provider, which must be declared with just these types. A
 * sequence that it gets is valid until it returns, and has no null byte after it. One that it
 * returns is copied, so it may be in memory from `mln_alloc`. */
#define MLN_PUBLISH(module, name, Result, Parameters) \
  MLN_DETAIL_PUBLISH(module, name, Result, Parameters)

/* Providers only */

/* Gives the provider an instance: `void* create(void)` runs at load, once for each Runtime and
 * artifact, and `void destroy(void*)` at the end. Neither has a Session. */
#define MLN_PROVIDER(create, destroy) MLN_DETAIL_PROVIDER(create, destroy)

/* Publishes `void name(const mlrt_host_call*)` as the host primitive `module.name`, which a graph
 * calls with that many inputs and outputs. It has no Session, and fails by `mln_raise`. */
#define MLN_PRIMITIVE(module, name, inputs, outputs) \
  MLN_DETAIL_PRIMITIVE(mln_detail_primitive, module, name, inputs, outputs)

/* Likewise `void name(const mlrt_host_call*, mlrt_completion)`, which ends by its completion. It
 * may raise instead, before it has used that or passed it on. `destroy` must join its threads. */
#define MLN_ASYNC_PRIMITIVE(module, name, inputs, outputs) \
  MLN_DETAIL_PRIMITIVE(mln_detail_async_primitive, module, name, inputs, outputs)

/* What `create` returned. Any number of threads may be using it at once. */
void* mln_instance(void);
/* A packed file, uncopied and valid until `destroy` returns. It needs no Session. */
mln_bytes mln_asset_bytes(const char* name);
/* The bytes of `buffer`, uncopied and valid as long as it is. */
mln_bytes mln_bytes_of(mln_buffer buffer);

#ifdef __cplusplus
}
#endif
