#pragma once

#include <cstdint>
#include <deque>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <mln/sdk/native/abi.h>
#include <mln/buffer.hpp>
#include <mln/package.hpp>

#include "runtime/native/shared_library.hpp"
#include "runtime/services.hpp"

namespace Mln {

[[nodiscard]] inline bool is_primitive(const mln_native_function& function) {
  return std::string_view(function.signature) == MLN_NATIVE_PRIMITIVE;
}

/// One loaded native provider. Any number of threads may call it at once. Whatever fails in it is
/// thrown as a Diagnostic.
class NativeProvider {
 public:
  /// Loads the bundle and then the library. `assets` must outlive this object. Throws E3800 if it
  /// is no provider, and E3805 if it publishes under two module names.
  NativeProvider(const Package::Provider& packed, const std::vector<Package::NamedFile>& assets);
  NativeProvider(const NativeProvider&) = delete;
  NativeProvider& operator=(const NativeProvider&) = delete;
  ~NativeProvider();

  /// Makes the PROVIDER instance.
  void start();

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] std::span<const mln_native_function> functions() const {
    return {table_->functions, table_->function_count};
  }
  [[nodiscard]] std::vector<std::string> methods() const {
    return {table_->methods, table_->methods + table_->method_count};
  }
  [[nodiscard]] std::string object_name(std::size_t method) const;

  /// `function` is one of `functions()`, and `arguments` are of its kinds.
  [[nodiscard]] std::uint64_t call(const mln_native_function& function, Services& session,
                                   const mln_native_value* arguments) const;
  void call_primitive(const mln_native_function& function, const mln_native_value* arguments) const;
  [[nodiscard]] Buffer invoke(std::size_t method, Services& session, const Buffer& input) const;

 private:
  std::string name_;
  std::vector<SharedLibrary> libraries_;
  const mln_native_provider* table_ = nullptr;
};

/// The providers of one artifact.
class ProviderSet {
 public:
  struct Binding {
    const NativeProvider* provider;
    const mln_native_function* function;
    /// Of the result, then of each argument. A raw function has those of its import.
    std::string kinds{};
    bool is_raw = false;
  };

  /// Loads them, without their instances. Throws E3803 if a function is published twice.
  ProviderSet(const std::vector<Package::Provider>& packed,
              const std::vector<Package::NamedFile>& assets);

  void start();

  /// By `module.name`.
  [[nodiscard]] const std::vector<std::pair<std::string, Binding>>& functions() const {
    return functions_;
  }

  /// The provider must exist.
  [[nodiscard]] const NativeProvider& named(std::string_view name) const;

  /// Throws E3801 if nothing publishes the import, and E3802 if its signature differs.
  [[nodiscard]] Binding bind(std::string_view module, std::string_view name,
                             std::string_view signature) const;

 private:
  std::deque<NativeProvider> providers_;
  std::vector<std::pair<std::string, Binding>> functions_;
};

}  // namespace Mln
