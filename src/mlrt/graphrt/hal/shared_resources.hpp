#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include <mlrt/graphrt.hpp>

#include "mlrt/graphrt/hal/constant_loader.hpp"

namespace M::GraphRT {

/// Copies to the start of `target` through the host, wherever the two are.
void copy_bytes(const Buffer& source, const Buffer& target);

/// A copy of `source` in `device`'s memory.
[[nodiscard]] Buffer copy_to_device(Device& device, const Buffer& source);

/// What the contexts of a Program have in common: each thing is put on the device by the first
/// that asks for it. Any thread may call.
class SharedResources {
 public:
  SharedResources(std::shared_ptr<Device> device, ProgramOptions options)
      : device_(std::move(device)), options_(std::move(options)) {}

  [[nodiscard]] Device& device() const { return *device_; }
  [[nodiscard]] Device* activations_on() const { return options_.activations_on.get(); }

  /// For a temporary or a result. Its contents are unspecified, whatever the `kind`.
  [[nodiscard]] Buffer allocate_activations(std::size_t size, MemoryKind kind) const {
    return activations_on() != nullptr ? activations_on()->allocate(size, MemoryKind::HostVisible)
                                       : device_->allocate(size, kind);
  }

  /// That of `Module::user_imports[import]`, which is the order that the options must have.
  [[nodiscard]] const HostPrimitive& primitive(std::size_t import) const {
    return options_.primitives[import];
  }

  /// `code` is a part of the bytecode.
  [[nodiscard]] const Executable& executable(std::string_view format, const Buffer& code,
                                             const std::vector<std::uint32_t>& constants);
  [[nodiscard]] std::vector<const Executable*> executables();

  /// A part of a parameter, where its provider keeps it.
  [[nodiscard]] Buffer parameter(std::string_view scope, std::string_view key, std::uint64_t offset,
                                 std::uint64_t length);

  /// `constant`, a part of the bytecode or of a parameter, where the device can bind it.
  [[nodiscard]] Buffer bindable(const Buffer& constant);
  [[nodiscard]] ConstantLoader& loader() { return loader_; }

 private:
  /// The bytecode and the parameters stay where they are, so their address identifies them.
  using Location = std::tuple<const void*, std::size_t, std::size_t>;
  static Location location_of(const Buffer& constant);

  std::shared_ptr<Device> device_;
  ProgramOptions options_;
  ConstantLoader loader_{options_.uses_cufile};
  std::mutex mutex_;
  std::map<std::pair<Location, std::vector<std::uint32_t>>, std::unique_ptr<Executable>>
      executables_;
  std::map<std::pair<std::string, std::string>, Buffer> parameters_;
  std::map<Location, Buffer> copies_;
};

}  // namespace M::GraphRT
