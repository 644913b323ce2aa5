// The table that a provider exports, made of what its macros registered.

#include "sdk/provider/library.hpp"

#include <vector>

#include <mln/sdk/native/provider.hpp>

#include "runtime/portable/native_boundary.hpp"
#include "sdk/guest/hosted/call_scope.hpp"
#include "sdk/guest/hosted/methods.hpp"
#include "sdk/guest/hosted/session_calls.hpp"

namespace Mln::Sdk::Native {
namespace Detail {
namespace {

using Mln::Detail::BufferAccess;
using Mln::Detail::Handle;

constexpr Error kNotAttached{3823, "a provider's static constructors cannot use the Runtime"};
constexpr Error kNoInstance{3824, "the provider has no instance of this type"};
constexpr Error kTwoInstances{3825, "a provider can have only one PROVIDER"};
constexpr Error kBadElements{3826, "{} bytes are not whole, aligned elements of {} bytes"};

struct Library {
  Attachment attachment;
  Context context;
  std::vector<Function> functions;
  std::vector<const InstanceType*> instance_types;
  void* instance = nullptr;
  bool is_complete = true;
};

Library& library() {
  static Library state;
  return state;
}

/// Runs the package's own code for the Runtime. `session` may be 0.
template <typename Body>
std::int32_t enter(Handle session, mln_native_sink sink, const Body& body) {
  Runtime::Session borrowed = Mln::Detail::SessionAccess::adopt(session);
  const CallScope scope(session != 0 ? &borrowed : nullptr);
  const ScopedDiagnosticHandler to_host(Calls::warn_host);
  return report_failure(sink, body);
}

std::int32_t attach(const mln_native_host* host, void* artifact, mln_native_sink sink) {
  library().attachment = {host, artifact};
  return report_failure(sink, [] {
    if (library().instance_types.size() > 1) raise(kTwoInstances);
  });
}

std::int32_t start(mln_native_sink sink) {
  return enter(0, sink, [] {
    if (library().instance_types.empty()) return;
    library().instance = library().instance_types.front()->create(library().context);
  });
}

void stop() {
  if (library().instance == nullptr) return;
  // The provider is being unloaded, so there is no caller to tell of a failure.
  const mln_native_sink nobody{[](void*, const mln_native_diagnostic*) {}, nullptr};
  enter(0, nobody, [] { library().instance_types.front()->destroy(library().instance); });
  library().instance = nullptr;
}

std::int32_t call(std::size_t function, Handle session, const mln_native_value* arguments,
                  std::uint64_t* result, mln_native_sink sink) {
  return enter(session, sink, [&] { *result = library().functions[function].call(arguments); });
}

std::int32_t invoke(std::size_t method, Handle session, Handle input, Handle* result,
                    mln_native_sink sink) {
  return enter(session, sink, [&] {
    *result = BufferAccess::release(
        exported_methods()[method].call(context().session(), BufferAccess::share(input)));
  });
}

std::int32_t name_object(std::size_t method, Handle* result, mln_native_sink sink) {
  return enter(0, sink, [&] {
    *result = BufferAccess::release(Buffer(exported_methods()[method].object_name()));
  });
}

/// The exported table, and the storage that it points into.
class Table {
 public:
  Table() {
    for (const Function& function : library().functions) {
      functions_.push_back(
          {function.module, function.name, function.signature.c_str(), function.kinds.c_str()});
    }
    for (const Method& method : exported_methods()) methods_.push_back(method.name);
    table_ = {.abi_version = MLN_NATIVE_ABI_VERSION,
              .struct_size = sizeof(mln_native_provider),
              .functions = functions_.data(),
              .function_count = functions_.size(),
              .methods = methods_.data(),
              .method_count = methods_.size(),
              .attach = attach,
              .start = start,
              .stop = stop,
              .call = call,
              .invoke = invoke,
              .object_name = name_object};
  }
  [[nodiscard]] const mln_native_provider* get() const { return &table_; }

 private:
  std::vector<mln_native_function> functions_;
  std::vector<const char*> methods_;
  mln_native_provider table_{};
};

}  // namespace

const Attachment& attachment() {
  if (library().attachment.host == nullptr) raise(kNotAttached);
  return library().attachment;
}

void add_function(Function function) {
  library().functions.push_back(std::move(function));
}

void note_lack_of_memory() noexcept {
  library().is_complete = false;
}

bool export_methods(std::initializer_list<Method> methods) noexcept {
  return while_loading([&] { add_methods(methods); });
}

bool export_instance(const InstanceType& type) noexcept {
  return while_loading([&] { library().instance_types.push_back(&type); });
}

bool export_typed(const char* module, const char* name, std::string (*signature)(),
                  const char* kinds, Invoker call) noexcept {
  return while_loading([&] { add_function({module, name, signature(), kinds, call}); });
}

void* instance_of(const InstanceType& type) {
  if (library().instance == nullptr || library().instance_types.front() != &type) {
    raise(diagnostic(kNoInstance)
              .with_help("write `PROVIDER(Type);` once, and use the instance from bodies only"));
  }
  return library().instance;
}

std::span<const std::byte> elements_of(mln_native_value value, std::size_t size,
                                       std::size_t alignment) {
  if (value.size == 0) return {};
  if (value.size % size != 0 || value.bits % alignment != 0) raise(kBadElements, value.size, size);
  return {reinterpret_cast<const std::byte*>(value.bits), value.size};
}

}  // namespace Detail

Context& context() {
  return Detail::library().context;
}

Runtime::Session& Context::session() const {
  return CallScope::current().session();
}

}  // namespace Mln::Sdk::Native

const mln_native_provider* mln_native_module() {
  if (!Mln::Sdk::Native::Detail::library().is_complete) return nullptr;
  try {
    static const Mln::Sdk::Native::Detail::Table table;
    return table.get();
  } catch (const std::bad_alloc&) {
    return nullptr;
  }
}
