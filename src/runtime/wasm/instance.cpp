#include "runtime/wasm/instance.hpp"

#include <array>
#include <atomic>
#include <utility>

#include <asyncrt/cancellation.hpp>
#include <mln/error.hpp>

#include "mlrt/driver/cpu/thread_state.hpp"
#include "runtime/portable/encoding.hpp"
#include "runtime/profile/recorder.hpp"
#include "runtime/wasm/host_function.hpp"

namespace Mln {
namespace {

using Wasmtime::Owned;

constexpr Error kTrapped{3201, "the orchestration `{}` failed: {}"};
constexpr Error kUnknownImport{3205,
                               "the Wasm module `{}` imports `{}.{}`, which this Runtime does not "
                               "offer with that type"};
constexpr Error kMissingExport{3205, "the Wasm module `{}` has no valid export `{}`"};

constexpr std::int64_t kMaxTableElements = 1'000'000;
constexpr std::int64_t kMaxTables = 16;
constexpr std::uint64_t kHostCallStackKiB = 128;

std::string_view view(const wasm_byte_vec_t* text) {
  return {text->data, text->size};
}

/// In the letters of `HostFunction`.
std::string spell(const wasm_valtype_vec_t* types) {
  const Owned<wasm_valtype_t> i32(wasm_valtype_new(WASM_I32));
  const Owned<wasm_valtype_t> i64(wasm_valtype_new(WASM_I64));
  std::string letters;
  for (const wasm_valtype_t* type : std::span(types->data, types->size)) {
    letters += wasmtime_wasm_valtype_equal(type, i32.get())   ? 'i'
               : wasmtime_wasm_valtype_equal(type, i64.get()) ? 'I'
                                                              : '?';
  }
  return letters;
}

/// Null unless the Runtime has a function of that name and exactly that type.
wasmtime_func_unchecked_callback_t find_callback(std::string_view module, std::string_view name,
                                                 const wasm_functype_t* type) {
  if (type == nullptr) return nullptr;
  const std::string parameters = spell(wasm_functype_params(type));
  // No call has such a type, not even one of WASI's that the sandbox only refuses.
  if (parameters.find('?') != std::string::npos) return nullptr;
  std::optional<HostFunction> function;
  if (module == "mln") function = find_host_call(name);
  if (module == "wasi_snapshot_preview1") function = find_wasi_call(name, parameters);
  const bool fits = function && function->parameters == parameters &&
                    function->results == spell(wasm_functype_results(type));
  return fits ? function->callback : nullptr;
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view kSpace = " \n";
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(kSpace)));
  return text.substr(0, text.find_last_not_of(kSpace) + 1);
}

/// Wasmtime's `report` is a heading, a backtrace, "Caused by:" and the cause, or the cause alone.
Diagnostic explain(std::string_view module, std::string_view report, std::string_view last_words) {
  constexpr std::string_view kCausedBy = "Caused by:";
  std::string backtrace;
  if (const std::size_t end = report.rfind(kCausedBy); end != std::string_view::npos) {
    const std::size_t start = std::min(report.find('\n'), end);
    backtrace = trim(report.substr(start, end - start));
    report.remove_prefix(end + kCausedBy.size());
  }
  std::string cause(trim(report));
  if (!last_words.empty()) cause += message(", after writing: {}", trim(last_words));
  return diagnostic(kTrapped, module, cause).with_location(std::move(backtrace));
}

}  // namespace

template <typename Body>
void WasmInstance::enter(const Body& body) {
  // Wasmtime counts from here, and knows nothing of the thread. The deepest frame may call the
  // host.
  M::Cpu::require_stack(WasmEngine::kStackKiB + kHostCallStackKiB);
  // A cancellation either advances the epoch past this deadline, or is already visible below.
  wasmtime_context_set_epoch_deadline(context_, 1);
  std::atomic_thread_fence(std::memory_order_acquire);
  guest_.session.raise_if_cancelled();
  guest_.last_words.clear();

  wasm_trap_t* raised = nullptr;
  const Owned<wasmtime_error_t> error(body(&raised));
  const Owned<wasm_trap_t> trap(raised);
  if (guest_.failure) std::rethrow_exception(guest_.failure);
  if (error) raise(explain(name_, Wasmtime::text_of(error.get()), guest_.last_words));
  if (!trap) return;
  std::uint8_t code = 0;
  if (wasmtime_trap_code(raised, &code) && code == WASMTIME_TRAP_CODE_INTERRUPT) {
    raise(M::kCancelled);
  }
  raise(explain(name_, Wasmtime::text_of(raised), guest_.last_words));
}

WasmInstance::WasmInstance(const WasmEngine& engine, const WasmCode& code,
                           const ProviderSet* providers, Services& session)
    : name_(code.name()),
      guest_{session, providers},
      module_(code.module_for(engine)),
      store_(wasmtime_store_new(engine.get(), nullptr, nullptr)),
      context_(wasmtime_store_context(store_.get())) {
  wasmtime_store_limiter(store_.get(), static_cast<std::int64_t>(code.memory_limit()),
                         kMaxTableElements, /*instances=*/1, kMaxTables, /*memories=*/1);
  const std::vector<wasmtime_extern_t> imports = resolve_imports();
  enter([&](wasm_trap_t** trap) {
    return wasmtime_instance_new(context_, module_.get(), imports.data(), imports.size(),
                                 &instance_, trap);
  });

  const auto memory = find_export("memory", WASMTIME_EXTERN_MEMORY);
  if (!memory) raise(kMissingExport, name_, "memory");
  guest_.memory.attach(context_, memory->of.memory);

  if (find_export("_initialize", WASMTIME_EXTERN_FUNC)) call(function("_initialize", "", ""));
}

std::vector<wasmtime_extern_t> WasmInstance::resolve_imports() {
  wasm_importtype_vec_t wanted{};
  wasmtime_module_imports(module_.get(), &wanted);
  const Owned<wasm_importtype_vec_t> owner(&wanted);

  std::vector<wasmtime_extern_t> imports;
  for (const wasm_importtype_t* import : std::span(wanted.data, wanted.size)) {
    const std::string_view module = view(wasm_importtype_module(import));
    const std::string_view name = view(wasm_importtype_name(import));
    const wasm_functype_t* type = wasm_externtype_as_functype_const(wasm_importtype_type(import));
    const auto callback = find_callback(module, name, type);
    if (callback == nullptr) {
      raise(diagnostic(kUnknownImport, name_, module, name)
                .with_help("declare a provider's function with IMPORT, or upgrade the Runtime"));
    }
    wasmtime_extern_t& function = imports.emplace_back();
    function.kind = WASMTIME_EXTERN_FUNC;
    wasmtime_func_new_unchecked(context_, type, callback, &guest_, nullptr, &function.of.func);
  }
  return imports;
}

std::optional<wasmtime_extern_t> WasmInstance::find_export(std::string_view name,
                                                           std::uint8_t kind) const {
  wasmtime_extern_t item{};
  const bool found =
      wasmtime_instance_export_get(context_, &instance_, name.data(), name.size(), &item);
  return found && item.kind == kind ? std::optional(item) : std::nullopt;
}

wasmtime_func_t WasmInstance::function(std::string_view name, std::string_view parameters,
                                       std::string_view results) const {
  if (const auto found = find_export(name, WASMTIME_EXTERN_FUNC)) {
    const Owned<wasm_functype_t> type(wasmtime_func_type(context_, &found->of.func));
    if (spell(wasm_functype_params(type.get())) == parameters &&
        spell(wasm_functype_results(type.get())) == results) {
      return found->of.func;
    }
  }
  raise(kMissingExport, name_, name);
}

std::uint32_t WasmInstance::call(const wasmtime_func_t& callee, std::uint32_t first,
                                 std::uint32_t second) {
  std::array<wasmtime_val_raw_t, 2> values{{{first, 0}, {second, 0}}};
  enter([&](wasm_trap_t** trap) {
    return wasmtime_func_call_unchecked(context_, &callee, values.data(), values.size(), trap);
  });
  return static_cast<std::uint32_t>(values[0].bits);
}

std::vector<std::string> WasmInstance::methods() {
  if (!find_export("mln_methods", WASMTIME_EXTERN_FUNC)) return {};
  return decode<std::vector<std::string>>(
      guest_.buffers.take(call(function("mln_methods", "", "i"))));
}

std::string WasmInstance::object_name(std::size_t method) {
  return decode<std::string>(
      guest_.buffers.take(call(function("mln_object_name", "i", "i"), method)));
}

Buffer WasmInstance::invoke(std::size_t method, Buffer input) {
  const ScopedSpan span(guest_.session, Profile::Kind::Wasm, name_);
  if (!invoke_) invoke_ = function("mln_invoke", "ii", "i");
  return guest_.buffers.take(call(*invoke_, method, guest_.buffers.add(std::move(input))));
}

}  // namespace Mln
