#include "mlrt/graphrt/hal/shared_resources.hpp"

#include "base/checked.hpp"
#include "mlrt/graphrt/errors.hpp"

namespace M::GraphRT {

void copy_bytes(const Buffer& source, const Buffer& target) {
  if (source.is_host_visible()) return target.write(0, source.bytes());
  const Buffer staging = Buffer::allocate(source.size());
  source.read(0, staging.mutable_bytes());
  target.write(0, staging.bytes());
}

Buffer copy_to_device(Device& device, const Buffer& source) {
  Buffer copy = device.allocate(source.size(), MemoryKind::Device);
  copy_bytes(source, copy);
  return copy;
}

SharedResources::Location SharedResources::location_of(const Buffer& constant) {
  if (constant.is_host_visible()) return {constant.bytes().data(), 0, constant.size()};
  return {constant.device_memory(), constant.device_offset(), constant.size()};
}

const Executable& SharedResources::executable(std::string_view format, const Buffer& code,
                                              const std::vector<std::uint32_t>& constants) {
  const std::lock_guard lock(mutex_);
  auto& loaded = executables_[{location_of(code), constants}];
  if (!loaded) loaded = device_->load_executable(format, code.bytes(), constants, options_.kernels);
  return *loaded;
}

std::vector<const Executable*> SharedResources::executables() {
  const std::lock_guard lock(mutex_);
  std::vector<const Executable*> all;
  for (const auto& [key, loaded] : executables_) {
    if (loaded) all.push_back(loaded.get());
  }
  return all;
}

Buffer SharedResources::parameter(std::string_view scope, std::string_view key,
                                  std::uint64_t offset, std::uint64_t length) {
  const std::lock_guard lock(mutex_);
  std::pair<std::string, std::string> name(scope, key);
  auto known = parameters_.find(name);
  if (known == parameters_.end()) {
    auto provided = options_.parameters ? options_.parameters(scope, key) : std::nullopt;
    if (!provided) Mln::raise(kMissingParameter, key, scope);
    known = parameters_.emplace(std::move(name), std::move(*provided)).first;
  }
  const Buffer& whole = known->second;
  if (!Mln::in_bounds(offset, length, whole.size())) {
    Mln::raise(kShortParameter, key, whole.size(), length, offset);
  }
  return whole.slice(offset, length);
}

Buffer SharedResources::bindable(const Buffer& constant) {
  if (device_->can_bind(constant)) return constant;
  const std::lock_guard lock(mutex_);
  const auto known = copies_.find(location_of(constant));
  if (known != copies_.end()) return known->second;
  return copies_[location_of(constant)] = loader_.load(constant, *device_);
}

}  // namespace M::GraphRT
