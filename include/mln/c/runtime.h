/* The Runtime for hosts in C99, and for any language that can call C. Link `libmln_runtime`.
 * <mln/runtime/runtime.hpp> gives each call's rules.
 *
 * A call that returns a status throws nothing and never ends the process. If it fails, it sets its
 * out-parameter to null or zeros, and `mln_last_diagnostic` says why.
 *
 * Destroy each handle that an out-parameter gives you, once, in any order: each keeps alive what it
 * needs of the others. No pointer may be null, unless its comment says so or its size is 0.
 *
 * A callback runs on the calling thread, before the call returns, and what it is given is valid
 * only meanwhile. It returns 0 to go on; anything else ends the call with
 * MLN_STATUS_CALLBACK_ERROR. It must not `longjmp`.
 *
 * Later releases only add to this file. A structure may grow at its end, except for
 * `mln_input_t` and `mln_requirements_t`.
 */
#ifndef MLN_C_RUNTIME_H
#define MLN_C_RUNTIME_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define MLN_C_API_VERSION 1

/* The library's MLN_C_API_VERSION. */
uint32_t mln_c_api_version(void);

/* Failures */

typedef int32_t mln_status_t;
enum {
  MLN_STATUS_OK = 0,
  MLN_STATUS_INVALID_ARGUMENT = 1,
  MLN_STATUS_RUNTIME_ERROR = 2,
  MLN_STATUS_OUT_OF_MEMORY = 3,
  MLN_STATUS_CALLBACK_ERROR = 4
};

typedef int32_t mln_severity_t;
enum { MLN_SEVERITY_WARNING = 0, MLN_SEVERITY_ERROR = 1 };

/* No text is null. */
typedef struct mln_diagnostic_t {
  const char* domain; /* "mln", or a package's own. */
  const char* code;   /* Such as "E3141". */
  const char* message;
  const char* location; /* A file, a key or a graph path; may be empty. */
  mln_severity_t severity;
  const char* help; /* What the user can do about it; may be empty. */
} mln_diagnostic_t;

/* Such as "invalid argument". Never null. */
const char* mln_status_string(mln_status_t status);

/* This thread's latest failure, valid until its next one. Before any, its texts are empty. */
const mln_diagnostic_t* mln_last_diagnostic(void);

/* Buffers: bytes, and optionally their shape and dtype as a tensor.
 *
 * A dtype is named as in a manifest: "f32", "f16", "bf16", "i64", "i32", "i16", "i8", "i4", "u64",
 * "u32", "u8", "u4" or "bool". A buffer that has one fits only graph inputs of that dtype, and
 * its shape must account for its size. A null dtype means plain bytes. */

typedef struct mln_buffer_t mln_buffer_t;

/* `size` zero bytes. With a `rank` of 0, a graph infers one dynamic extent from the size. */
mln_status_t mln_buffer_create(size_t size, const int64_t* shape, size_t rank, mln_buffer_t** out);
/* A copy of `bytes`. */
mln_status_t mln_buffer_create_from(const void* bytes, size_t size, const char* dtype,
                                    const int64_t* shape, size_t rank, mln_buffer_t** out);
/* Your memory, uncopied. After a success, and only then, `release` (if not null) is called once,
 * on any thread, when nothing uses the memory any more. A graph works in it directly if it is
 * writable and aligned to 64 bytes, and otherwise in a copy. A host primitive may still read it
 * after its call has failed, until the Session ends. */
mln_status_t mln_buffer_wrap(void* bytes, size_t size, int read_only, void (*release)(void* user),
                             void* user, mln_buffer_t** out);
/* A writable copy, with the same shape and dtype. */
mln_status_t mln_buffer_clone(const mln_buffer_t* buffer, mln_buffer_t** out);
/* A second handle to the same bytes. This is how a callback keeps a result. */
mln_status_t mln_buffer_share(const mln_buffer_t* buffer, mln_buffer_t** out);
/* Likewise, with another dtype and shape. */
mln_status_t mln_buffer_cast(const mln_buffer_t* buffer, const char* dtype, const int64_t* shape,
                             size_t rank, mln_buffer_t** out);
/* Null does nothing. */
void mln_buffer_destroy(mln_buffer_t* buffer);

/* For a null buffer these give 0 or null, and so does an axis that it lacks. */
size_t mln_buffer_size(const mln_buffer_t* buffer);
size_t mln_buffer_rank(const mln_buffer_t* buffer);
int64_t mln_buffer_dimension(const mln_buffer_t* buffer, size_t axis);
/* A graph's results have theirs. The text is static. */
const char* mln_buffer_dtype(const mln_buffer_t* buffer);
int mln_buffer_is_read_only(const mln_buffer_t* buffer);

mln_status_t mln_buffer_read(const mln_buffer_t* buffer, size_t offset, void* bytes, size_t size);
mln_status_t mln_buffer_write(mln_buffer_t* buffer, size_t offset, const void* bytes, size_t size);
/* The bytes in place, valid as long as the handle. Never write to those of a read-only buffer. */
mln_status_t mln_buffer_data(const mln_buffer_t* buffer, void** out);

/* The bytes in place, as a DLPack tensor that keeps them alive until you call its `deleter`. A
 * buffer with no dtype is a vector of "u8". The legacy form cannot say "read-only", and refuses
 * such a buffer. */
struct DLManagedTensorVersioned;
struct DLManagedTensor;
mln_status_t mln_buffer_to_dlpack(const mln_buffer_t* buffer,
                                  struct DLManagedTensorVersioned** out);
mln_status_t mln_buffer_to_legacy_dlpack(const mln_buffer_t* buffer, struct DLManagedTensor** out);

/* Runtimes. Any number of threads may use one at once. */

typedef struct mln_runtime_t mln_runtime_t;

/* Start from `{sizeof(mln_runtime_options_t)}`: zeros are the defaults. */
typedef struct mln_runtime_options_t {
  size_t struct_size;
  const char* configuration; /* A `myelin.toml`. By default the working directory's, if any. */
  size_t threads;            /* CPU threads for a graph, counting the caller. */
} mln_runtime_options_t;

typedef struct mln_device_t {
  const char* driver; /* Such as "local-task". */
  const char* path;   /* What follows `<driver>://` in the device's URI. */
  const char* name;
} mln_device_t;

typedef int (*mln_device_callback_t)(const mln_device_t* device, void* user);

mln_status_t mln_runtime_create(mln_runtime_t** out);
mln_status_t mln_runtime_create_with_config(const char* path, mln_runtime_t** out);
mln_status_t mln_runtime_create_with_options(const mln_runtime_options_t* options,
                                             mln_runtime_t** out);
/* Null does nothing. */
void mln_runtime_destroy(mln_runtime_t* runtime);
/* The devices that this machine can open. */
mln_status_t mln_runtime_enumerate_devices(const mln_runtime_t* runtime,
                                           mln_device_callback_t callback, void* user);

/* Sessions. One runs one call at a time, and a second fails with E3055. */

typedef struct mln_session_t mln_session_t;

typedef struct mln_route_t {
  const char* device;
  uint64_t invocations;
  double latency_ms;
} mln_route_t;

typedef int32_t mln_diagnostic_action_t;
enum {
  MLN_DIAGNOSTIC_CONTINUE = 0, /* Pass it to the C++ handlers of this thread, if any. */
  MLN_DIAGNOSTIC_IGNORE = 1,
  MLN_DIAGNOSTIC_PROMOTE_TO_ERROR = 2
};

typedef int (*mln_bytes_callback_t)(const uint8_t* bytes, size_t size, void* user);
/* A null follows the last of `buffers`. They are lent: do not destroy them. */
typedef int (*mln_buffers_callback_t)(mln_buffer_t* const* buffers, size_t count, void* user);
typedef int (*mln_string_callback_t)(const char* text, void* user);
typedef int (*mln_route_callback_t)(const mln_route_t* route, void* user);
/* Any result but the three actions ends the call with MLN_STATUS_CALLBACK_ERROR. */
typedef mln_diagnostic_action_t (*mln_diagnostic_callback_t)(const mln_diagnostic_t* warning,
                                                             void* user);

mln_status_t mln_session_create(mln_runtime_t* runtime, mln_session_t** out);
/* Null does nothing. From the Session's own callback, it cancels the call, which then frees it. */
void mln_session_destroy(mln_session_t* session);
/* From any thread: the call in progress, if any, fails with E3500. Null does nothing. */
void mln_session_cancel(mln_session_t* session);
/* Each later load and invocation fails with E3503 after this long. 0, the default, is never. */
mln_status_t mln_session_set_timeout(mln_session_t* session, double seconds);
/* `callback` sees the warnings of this Session's later calls. Null removes it. */
mln_status_t mln_session_set_diagnostic_callback(mln_session_t* session,
                                                 mln_diagnostic_callback_t callback, void* user);

mln_status_t mln_session_load(mln_session_t* session, const char* path);
/* Forces a backend that the artifact was compiled for. */
mln_status_t mln_session_load_backend(mln_session_t* session, const char* path,
                                      const char* backend);

/* Calls the public entrypoint `name`, or the default one if that is null. `callback` gets each
 * emitted value, or the result if none is emitted. */
mln_status_t mln_session_invoke(mln_session_t* session, const char* name, const void* bytes,
                                size_t size, mln_bytes_callback_t callback, void* user);
/* Likewise, for an input that has a shape. */
mln_status_t mln_session_invoke_shaped(mln_session_t* session, const char* name,
                                       const mln_buffer_t* input, mln_bytes_callback_t callback,
                                       void* user);
/* Runs the graph at the path `name`, such as "net.forward". `callback` gets all results at once. */
mln_status_t mln_session_invoke_buffers(mln_session_t* session, const char* name,
                                        mln_buffer_t* const* buffers, size_t count,
                                        mln_buffers_callback_t callback, void* user);

/* The storage called `name` itself. It starts as zeros, and keeps its size (else E3092). */
mln_status_t mln_session_state(mln_session_t* session, const char* name, size_t size,
                               mln_buffer_t** out);
/* Sets it to a copy of `value`. */
mln_status_t mln_session_set_state(mln_session_t* session, const char* name,
                                   const mln_buffer_t* value);
/* All states, for a Session of any process that has loaded the same artifacts. */
mln_status_t mln_session_save_state(mln_session_t* session, mln_buffer_t** out);
mln_status_t mln_session_save_state_file(mln_session_t* session, const char* path);
mln_status_t mln_session_restore_state(mln_session_t* session, const void* bytes, size_t size);
mln_status_t mln_session_restore_state_file(mln_session_t* session, const char* path);

/* Moves all states to another process over NIXL: see <mln/runtime/state_transfer.hpp>. `library` is
 * the path of `libnixl_capi.so`, or null to search for it. A null `network_interface` is loopback.
 */
typedef struct mln_state_offer_t mln_state_offer_t;
mln_status_t mln_session_offer_state(mln_session_t* session, const char* library,
                                     const char* network_interface, mln_state_offer_t** out);
/* Valid as long as the offer. Null for a null one. */
const char* mln_state_offer_ticket(const mln_state_offer_t* offer);
/* Waits for at most `seconds`. `out` gets 1 if a Session has taken the states, else 0. */
mln_status_t mln_state_offer_wait(mln_state_offer_t* offer, double seconds, int* out);
/* Stops listening. Null does nothing. */
void mln_state_offer_destroy(mln_state_offer_t* offer);
mln_status_t mln_session_receive_state(mln_session_t* session, const char* ticket, double seconds,
                                       const char* library, const char* network_interface);

/* A packed file, read-only and uncopied. */
mln_status_t mln_session_asset(mln_session_t* session, const char* name, mln_buffer_t** out);

/* The URIs of the devices that the loaded graphs run on. */
mln_status_t mln_session_enumerate_devices(mln_session_t* session, mln_string_callback_t callback,
                                           void* user);
mln_status_t mln_session_enumerate_routes(mln_session_t* session, mln_route_callback_t callback,
                                          void* user);

/* Artifacts. These open no device and run nothing, so they are safe on any file. */

typedef struct mln_requirements_t {
  uint32_t runtime_abi;
  uint32_t native_abi;
  uint32_t driver_abi; /* 0: no external driver. */
  char platform[64];   /* Such as "linux-x86_64". Empty: any. */
} mln_requirements_t;

typedef struct mln_section_t {
  const char* type;
  const char* name;
  uint64_t bytes;
  int optional;
} mln_section_t;

/* An entrypoint, or a hook: then `name` is the route that it intercepts. */
typedef struct mln_entrypoint_t {
  const char* name;
  const char* runtime; /* "wasm", "native" or "graph". */
  const char* module;
  const char* symbol;
  int is_default;
} mln_entrypoint_t;

typedef struct mln_input_t {
  const char* dtype;
  const int64_t* shape; /* A dynamic extent is -1. */
  size_t rank;
} mln_input_t;

/* One specialization of a graph. */
typedef struct mln_signature_t {
  const char* path;
  const char* module;
  const char* symbol;
  const mln_input_t* inputs;
  size_t input_count;
  const mln_input_t* results;
  size_t result_count;
} mln_signature_t;

/* A graph, and the URI of a device that it was compiled for. */
typedef struct mln_deployment_t {
  const char* path;
  const char* device;
} mln_deployment_t;

typedef struct mln_parameter_t {
  const char* name;
  const char* codec;
  const char* storage;
  uint64_t bytes;
} mln_parameter_t;

typedef int (*mln_section_callback_t)(const mln_section_t* section, void* user);
typedef int (*mln_entrypoint_callback_t)(const mln_entrypoint_t* entrypoint, void* user);
typedef int (*mln_signature_callback_t)(const mln_signature_t* signature, void* user);
typedef int (*mln_deployment_callback_t)(const mln_deployment_t* deployment, void* user);
typedef int (*mln_parameter_callback_t)(const mln_parameter_t* parameter, void* user);

mln_status_t mln_artifact_requirements(const char* path, mln_requirements_t* out);
/* The names that `mln_session_load_backend` takes, such as "local". */
mln_status_t mln_artifact_enumerate_backends(const char* path, mln_string_callback_t callback,
                                             void* user);
mln_status_t mln_artifact_enumerate_sections(const char* path, mln_section_callback_t callback,
                                             void* user);
mln_status_t mln_artifact_enumerate_entrypoints(const char* path,
                                                mln_entrypoint_callback_t callback, void* user);
/* In the order in which they run. */
mln_status_t mln_artifact_enumerate_hooks(const char* path, mln_entrypoint_callback_t callback,
                                          void* user);
mln_status_t mln_artifact_enumerate_signatures(const char* path, mln_signature_callback_t callback,
                                               void* user);
mln_status_t mln_artifact_enumerate_deployment(const char* path, mln_deployment_callback_t callback,
                                               void* user);
mln_status_t mln_artifact_enumerate_parameters(const char* path, mln_parameter_callback_t callback,
                                               void* user);

#ifdef __cplusplus
}
#endif

#endif
