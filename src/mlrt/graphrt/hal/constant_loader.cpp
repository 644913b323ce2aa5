#include "mlrt/graphrt/hal/constant_loader.hpp"

#include <mlrt/mapping.hpp>

#include "mlrt/graphrt/hal/shared_resources.hpp"

namespace M::GraphRT {
namespace {

constexpr Mln::Error kStagedInstead{3522, "weights go through host memory, not cuFile: {}"};

}  // namespace

void ConstantLoader::load(const Buffer& constant, const Buffer& target) {
  const Mapping* mapping = constant.mapping();
  if (mapping == nullptr) return copy_bytes(constant, target);
  const auto into = static_cast<std::uint64_t>(constant.bytes().data() - mapping->bytes.data());
  const IoResult result = io_.read(mapping->descriptor, mapping->offset + into, target);
  if (result.cufile_failure.empty() || has_warned_) return;
  Mln::warn(Mln::diagnostic(kStagedInstead, result.cufile_failure)
                .with_help("set up GPUDirect Storage for this file, or turn cuFile off"));
  // Not before: if the host makes the warning an error, a second try must fail too.
  has_warned_ = true;
}

Buffer ConstantLoader::load(const Buffer& constant, Device& device) {
  Buffer copy = device.allocate(constant.size(), MemoryKind::Device);
  load(constant, copy);
  return copy;
}

}  // namespace M::GraphRT
