#include "runtime/native/provider.hpp"

#include <algorithm>

#include "runtime/names.hpp"
#include "runtime/native/host_table.hpp"
#include "runtime/portable/native_boundary.hpp"
#include "runtime/profile/recorder.hpp"

namespace Mln {
namespace {

using Detail::BufferAccess;
using Detail::Handle;

static_assert(MLN_NATIVE_ABI_VERSION == Package::kNativeAbi);

constexpr Error kNoProvider{3800, "the native library `{}` is not a provider"};
constexpr Error kOtherAbi{3800, "provider `{}` has ABI version {}, and this Runtime has {}"};
constexpr Error kUnpublished{3801, "orchestration imports `{}`, which no provider publishes"};
constexpr Error kOtherSignature{3802, "`{}` is imported as `{}` but published as `{}`"};
constexpr Error kImportedPrimitive{3802, "`{}` is imported, but published as a host primitive"};
constexpr Error kPublishedTwice{3803, "`{}` is published twice, by `{}` and by `{}`"};
constexpr Error kTwoModules{3805, "provider `{}` publishes in both `{}` and `{}`"};

/// As `call_native`. A failure that names no place gets the one that `place()` returns.
template <typename Place, typename... Arguments>
void call_at(const Place& place, Arguments... arguments) {
  try {
    call_native(arguments...);
  } catch (const Diagnostic& failure) {
    if (!failure.location().empty()) throw;
    raise(failure.with_location(place()));
  }
}

std::string full_name(std::string_view module, std::string_view name) {
  return message("{}.{}", module, name);
}

char kind_of(std::string_view type) {
  for (const std::string_view scalar : {"i32", "u32", "i64", "u64", "f32", "f64"}) {
    if (type == scalar) return MLN_NATIVE_SCALAR;
  }
  if (type == "void") return MLN_NATIVE_VOID;
  return type == "Buffer" ? MLN_NATIVE_BUFFER : MLN_NATIVE_BYTES;
}

/// Of a signature such as `u32(tuple<f32, string>, Buffer)`. It is a guest's word, and may be any
/// text: every kind is checked when a value of it is passed.
std::string kinds_of(std::string_view signature) {
  std::string kinds;
  std::string type;
  std::ptrdiff_t depth = 0;
  for (const char letter : signature) {
    if (letter == '<' || letter == '>') depth += letter == '<' ? 1 : -1;
    if (depth == 0 && (letter == '(' || letter == ',' || letter == ')')) {
      if (!type.empty()) kinds += kind_of(type);
      type.clear();
    } else if (letter != ' ') {
      type += letter;
    }
  }
  return kinds.empty() ? std::string{MLN_NATIVE_VOID} : kinds;
}

}  // namespace

NativeProvider::NativeProvider(const Package::Provider& packed,
                               const std::vector<Package::NamedFile>& assets)
    : name_(packed.name) {
  for (const auto& library : packed.bundled)
    libraries_.emplace_back(library.name, library.contents);
  void* entry = libraries_.emplace_back(name_, packed.library).symbol("mln_native_module");
  if (entry == nullptr) {
    raise(diagnostic(kNoProvider, name_).with_help("use PUBLISH or ENTRYPOINT in its sources"));
  }
  table_ = reinterpret_cast<decltype(&mln_native_module)>(entry)();
  if (table_ == nullptr) throw std::bad_alloc();
  if (table_->abi_version != MLN_NATIVE_ABI_VERSION || table_->struct_size < sizeof(*table_)) {
    raise(diagnostic(kOtherAbi, name_, table_->abi_version, MLN_NATIVE_ABI_VERSION)
              .with_help("upgrade the Runtime, or build the provider again"));
  }
  for (const mln_native_function& function : functions()) {
    if (std::string_view(function.module) == functions().front().module) continue;
    raise(diagnostic(kTwoModules, name_, functions().front().module, function.module)
              .with_help("use one module name, or give each a native facet of its own"));
  }
  call_at([&] { return message("provider `{}`", name_); }, table_->attach, &native_host_table(),
          const_cast<std::vector<Package::NamedFile>*>(&assets));
}

NativeProvider::~NativeProvider() {
  table_->stop();
}

void NativeProvider::start() {
  call_at([&] { return message("the instance of provider `{}`", name_); }, table_->start);
}

std::string NativeProvider::object_name(std::size_t method) const {
  Handle name = 0;
  call_at([&] { return message("provider `{}`", name_); }, table_->object_name, method, &name);
  return decode<std::string>(BufferAccess::adopt(name));
}

std::uint64_t NativeProvider::call(const mln_native_function& function, Services& session,
                                   const mln_native_value* arguments) const {
  const ScopedSpan span(session, Profile::Kind::Provider, function.module, function.name);
  std::uint64_t result = 0;
  call_at([&] { return message("provider function `{}.{}`", function.module, function.name); },
          table_->call, static_cast<std::size_t>(&function - table_->functions),
          reinterpret_cast<Handle>(&session), arguments, &result);
  return result;
}

void NativeProvider::call_primitive(const mln_native_function& function,
                                    const mln_native_value* arguments) const {
  std::uint64_t unused = 0;
  call_native(table_->call, static_cast<std::size_t>(&function - table_->functions), Handle{0},
              arguments, &unused);
}

Buffer NativeProvider::invoke(std::size_t method, Services& session, const Buffer& input) const {
  const ScopedSpan span(session, Profile::Kind::Provider, name_, table_->methods[method]);
  Handle result = 0;
  call_at([&] { return message("`{}` of provider `{}`", table_->methods[method], name_); },
          table_->invoke, method, reinterpret_cast<Handle>(&session), BufferAccess::borrow(input),
          &result);
  return BufferAccess::adopt(result);
}

ProviderSet::ProviderSet(const std::vector<Package::Provider>& packed,
                         const std::vector<Package::NamedFile>& assets) {
  for (const Package::Provider& each : packed) {
    const NativeProvider& provider = providers_.emplace_back(each, assets);
    for (const mln_native_function& function : provider.functions()) {
      std::string name = full_name(function.module, function.name);
      for (const auto& [other_name, other] : functions_) {
        if (other_name == name) raise(kPublishedTwice, name, other.provider->name(), each.name);
      }
      functions_.emplace_back(std::move(name), Binding{&provider, &function});
    }
  }
}

void ProviderSet::start() {
  for (NativeProvider& provider : providers_) provider.start();
}

const NativeProvider& ProviderSet::named(std::string_view name) const {
  return *std::ranges::find(providers_, name, &NativeProvider::name);
}

ProviderSet::Binding ProviderSet::bind(std::string_view module, std::string_view name,
                                       std::string_view signature) const {
  constexpr auto kName = &std::pair<std::string, Binding>::first;
  const std::string wanted = full_name(module, name);
  const auto found = std::ranges::find(functions_, wanted, kName);
  if (found == functions_.end()) {
    raise(diagnostic(kUnpublished, wanted)
              .with_help("the published functions are: " + list_names(functions_, kName)));
  }
  Binding binding = found->second;
  if (is_primitive(*binding.function)) {
    raise(diagnostic(kImportedPrimitive, wanted)
              .with_help("call it from a graph, with `Functional::HostPrimitive`"));
  }
  const std::string_view published = binding.function->signature;
  binding.is_raw = published == MLN_NATIVE_RAW;
  if (!binding.is_raw && signature != published) {
    raise(diagnostic(kOtherSignature, wanted, signature, published)
              .with_help("give IMPORT and PUBLISH the same types; `size_t` and `long` have 32 bits "
                         "in Wasm, so use types of a fixed width"));
  }
  binding.kinds = binding.is_raw ? kinds_of(signature) : binding.function->kinds;
  return binding;
}

}  // namespace Mln
