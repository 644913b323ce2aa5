#include "mlrt/kernels/gpu/primitives.hpp"

#include <map>

#include "mlrt/kernels/gpu/plans.hpp"

namespace M::Kernels::Gpu {
namespace {

using Definitions = std::map<std::string, Definition, std::less<>>;

Definitions define_all() {
  Definitions all;
  for (const auto family : {products, images, rows, attention}) {
    for (Definition& each : family()) {
      Definition& kept = all[each.name];
      kept = std::move(each);
      kept.primitive.kernels = kept.kernels;
    }
  }
  return all;
}

}  // namespace

GpuKernel kernel_named(const std::string& name) {
  return *std::ranges::find(compiled_kernels(), name, &GpuKernel::name);
}

const GpuPrimitive* find_primitive(std::string_view name) {
  // Never destroyed, since a device may be at work while the process exits.
  static const Definitions& all = *new Definitions(define_all());
  const auto found = all.find(name);
  return found == all.end() ? nullptr : &found->second.primitive;
}

}  // namespace M::Kernels::Gpu
