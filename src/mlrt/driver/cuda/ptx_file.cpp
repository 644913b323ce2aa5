#include "mlrt/driver/cuda/ptx_file.hpp"

#include "mlrt/driver/gpu/executable_file.hpp"

namespace M::Cuda {
namespace {

// Field numbers of the tables in IREE's `cuda_executable_def.fbs`.
enum FileField { kExports, kModules };
enum ExportField { kModule, kName, kBlockDims, kSharedBytes, kConstantCount, kBindingFlags };
enum ModuleField { kPtx };

}  // namespace

Gpu::ExecutableFile read_ptx_file(std::span<const std::uint8_t> file) {
  Gpu::ExecutableTables tables(file, "CDA1");
  const Gpu::Table root = tables.root();
  Gpu::ExecutableFile contents;
  for (const Gpu::Table& module : root.tables(kModules)) {
    contents.modules.push_back(module.array(kPtx));
  }
  for (const Gpu::Table& kernel : root.tables(kExports)) {
    constexpr std::size_t kFlagsBytes = sizeof(std::uint64_t);
    const std::size_t bindings = kernel.array(kBindingFlags, kFlagsBytes).size() / kFlagsBytes;
    contents.exports.push_back(
        {{std::string(kernel.text(kName)), kernel.number<std::uint32_t>(kConstantCount),
          static_cast<std::uint32_t>(bindings),
          kernel.structure<std::array<std::uint32_t, 3>>(kBlockDims),
          kernel.number<std::uint32_t>(kSharedBytes)},
         kernel.number<std::uint32_t>(kModule)});
  }
  return contents;
}

}  // namespace M::Cuda
