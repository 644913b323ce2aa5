#pragma once

// The part of Wasmtime 48's C API that we use. Its wheel has no headers; names and layouts follow
// the wheel's `_bindings.py`, and must be checked against that when the version changes.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

extern "C" {

struct wasm_config_t;
struct wasm_engine_t;
struct wasm_externtype_t;
struct wasm_functype_t;
struct wasm_importtype_t;
struct wasm_trap_t;
struct wasm_valtype_t;
struct wasmtime_caller_t;
struct wasmtime_context_t;
struct wasmtime_error_t;
struct wasmtime_module_t;
struct wasmtime_store_t;

struct wasm_byte_vec_t {
  std::size_t size;
  char* data;
};
struct wasm_valtype_vec_t {
  std::size_t size;
  wasm_valtype_t** data;
};
struct wasm_importtype_vec_t {
  std::size_t size;
  wasm_importtype_t** data;
};

// Values whose fields are Wasmtime's own business.
struct wasmtime_func_t {
  std::uint64_t opaque[2];
};
struct wasmtime_instance_t {
  std::uint64_t opaque[2];
};
struct wasmtime_memory_t {
  std::uint64_t opaque[3];
};

enum : std::uint8_t { WASM_I32 = 0, WASM_I64 = 1 };
enum : std::uint8_t { WASMTIME_EXTERN_FUNC = 0, WASMTIME_EXTERN_MEMORY = 3 };
enum : std::uint8_t { WASMTIME_TRAP_CODE_INTERRUPT = 10 };

struct wasmtime_extern_t {
  std::uint8_t kind;
  union {
    wasmtime_func_t func;
    wasmtime_memory_t memory;
  } of;
};

/// An i32 or an i64 is in the low bits.
struct wasmtime_val_raw_t {
  std::uint64_t bits;
  std::uint64_t upper_half;
};

static_assert(sizeof(wasmtime_extern_t) == 32);

using wasmtime_func_unchecked_callback_t = wasm_trap_t* (*)(void* environment, wasmtime_caller_t*,
                                                            wasmtime_val_raw_t* values,
                                                            std::size_t count);

wasm_config_t* wasm_config_new();
void wasm_config_delete(wasm_config_t*);
void wasmtime_config_cranelift_flag_enable(wasm_config_t*, const char* flag);
void wasmtime_config_epoch_interruption_set(wasm_config_t*, bool);
void wasmtime_config_gc_support_set(wasm_config_t*, bool);
void wasmtime_config_max_wasm_stack_set(wasm_config_t*, std::size_t);
void wasmtime_config_memory_guard_size_set(wasm_config_t*, std::uint64_t);
void wasmtime_config_memory_reservation_for_growth_set(wasm_config_t*, std::uint64_t);
void wasmtime_config_memory_reservation_set(wasm_config_t*, std::uint64_t);
void wasmtime_config_native_unwind_info_set(wasm_config_t*, bool);
void wasmtime_config_parallel_compilation_set(wasm_config_t*, bool);
void wasmtime_config_signals_based_traps_set(wasm_config_t*, bool);
wasmtime_error_t* wasmtime_config_target_set(wasm_config_t*, const char* triple);
void wasmtime_config_wasm_exceptions_set(wasm_config_t*, bool);
void wasmtime_config_wasm_gc_set(wasm_config_t*, bool);
void wasmtime_config_wasm_threads_set(wasm_config_t*, bool);

wasm_engine_t* wasm_engine_new_with_config(wasm_config_t* consumed);
void wasm_engine_delete(wasm_engine_t*);
void wasmtime_engine_increment_epoch(wasm_engine_t*);

wasmtime_error_t* wasmtime_module_new(wasm_engine_t*, const std::uint8_t*, std::size_t,
                                      wasmtime_module_t**);
wasmtime_error_t* wasmtime_module_deserialize_file(wasm_engine_t*, const char* path,
                                                   wasmtime_module_t**);
wasmtime_error_t* wasmtime_module_serialize(const wasmtime_module_t*, wasm_byte_vec_t*);
void wasmtime_module_imports(const wasmtime_module_t*, wasm_importtype_vec_t*);
void wasmtime_module_delete(wasmtime_module_t*);

void wasm_byte_vec_delete(wasm_byte_vec_t*);
void wasm_importtype_vec_delete(wasm_importtype_vec_t*);
const wasm_byte_vec_t* wasm_importtype_module(const wasm_importtype_t*);
const wasm_byte_vec_t* wasm_importtype_name(const wasm_importtype_t*);
const wasm_externtype_t* wasm_importtype_type(const wasm_importtype_t*);
const wasm_functype_t* wasm_externtype_as_functype_const(const wasm_externtype_t*);
void wasm_functype_delete(wasm_functype_t*);
const wasm_valtype_vec_t* wasm_functype_params(const wasm_functype_t*);
const wasm_valtype_vec_t* wasm_functype_results(const wasm_functype_t*);
// Not `wasm_valtype_kind`, which aborts the process on a vector or a typed reference.
wasm_valtype_t* wasm_valtype_new(std::uint8_t kind);
bool wasmtime_wasm_valtype_equal(const wasm_valtype_t*, const wasm_valtype_t*);
void wasm_valtype_delete(wasm_valtype_t*);

wasmtime_store_t* wasmtime_store_new(wasm_engine_t*, void* data, void (*finalizer)(void*));
wasmtime_context_t* wasmtime_store_context(wasmtime_store_t*);
void wasmtime_store_limiter(wasmtime_store_t*, std::int64_t memory_bytes,
                            std::int64_t table_elements, std::int64_t instances,
                            std::int64_t tables, std::int64_t memories);
void wasmtime_store_delete(wasmtime_store_t*);
void wasmtime_context_set_epoch_deadline(wasmtime_context_t*, std::uint64_t ticks_from_now);

void wasmtime_func_new_unchecked(wasmtime_context_t*, const wasm_functype_t*,
                                 wasmtime_func_unchecked_callback_t, void* environment,
                                 void (*finalizer)(void*), wasmtime_func_t*);
wasm_functype_t* wasmtime_func_type(const wasmtime_context_t*, const wasmtime_func_t*);
wasmtime_error_t* wasmtime_func_call_unchecked(wasmtime_context_t*, const wasmtime_func_t*,
                                               wasmtime_val_raw_t* arguments_then_results,
                                               std::size_t count, wasm_trap_t**);

wasmtime_error_t* wasmtime_instance_new(wasmtime_context_t*, const wasmtime_module_t*,
                                        const wasmtime_extern_t* imports, std::size_t count,
                                        wasmtime_instance_t*, wasm_trap_t**);
bool wasmtime_instance_export_get(wasmtime_context_t*, const wasmtime_instance_t*, const char* name,
                                  std::size_t name_size, wasmtime_extern_t*);

std::uint8_t* wasmtime_memory_data(const wasmtime_context_t*, const wasmtime_memory_t*);
std::size_t wasmtime_memory_data_size(const wasmtime_context_t*, const wasmtime_memory_t*);

wasm_trap_t* wasmtime_trap_new(const char* text, std::size_t size);
bool wasmtime_trap_code(const wasm_trap_t*, std::uint8_t* code);
void wasm_trap_message(const wasm_trap_t*, wasm_byte_vec_t*);
void wasm_trap_delete(wasm_trap_t*);
void wasmtime_error_message(const wasmtime_error_t*, wasm_byte_vec_t*);
void wasmtime_error_delete(wasmtime_error_t*);
}

namespace Mln::Wasmtime {

struct Delete {
  void operator()(wasm_config_t* object) const { wasm_config_delete(object); }
  void operator()(wasm_engine_t* object) const { wasm_engine_delete(object); }
  void operator()(wasm_functype_t* object) const { wasm_functype_delete(object); }
  void operator()(wasm_trap_t* object) const { wasm_trap_delete(object); }
  void operator()(wasm_valtype_t* object) const { wasm_valtype_delete(object); }
  void operator()(wasmtime_error_t* object) const { wasmtime_error_delete(object); }
  void operator()(wasmtime_module_t* object) const { wasmtime_module_delete(object); }
  void operator()(wasmtime_store_t* object) const { wasmtime_store_delete(object); }
  // These free a vector's elements, not the vector itself.
  void operator()(wasm_byte_vec_t* object) const { wasm_byte_vec_delete(object); }
  void operator()(wasm_importtype_vec_t* object) const { wasm_importtype_vec_delete(object); }
};

template <typename T>
using Owned = std::unique_ptr<T, Delete>;

/// The bytes that `fill(&vector)` produces.
template <typename Fill>
[[nodiscard]] std::string collect(const Fill& fill) {
  wasm_byte_vec_t bytes{};
  fill(&bytes);
  const Owned<wasm_byte_vec_t> owner(&bytes);
  return {bytes.data, bytes.size};
}

[[nodiscard]] inline std::string text_of(const wasmtime_error_t* error) {
  return collect([&](wasm_byte_vec_t* text) { wasmtime_error_message(error, text); });
}

[[nodiscard]] inline std::string text_of(const wasm_trap_t* trap) {
  // It ends with a zero byte.
  const std::string text = collect([&](wasm_byte_vec_t* out) { wasm_trap_message(trap, out); });
  return text.substr(0, text.find('\0'));
}

}  // namespace Mln::Wasmtime
