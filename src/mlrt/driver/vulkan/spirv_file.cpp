#include "mlrt/driver/vulkan/spirv_file.hpp"

#include <map>
#include <set>

#include "mlrt/driver/gpu/executable_file.hpp"
#include "mlrt/driver/vulkan/api.hpp"

namespace M::Vulkan {
namespace {

using Gpu::require_intact;
using Gpu::Table;

// Field numbers of the tables in IREE's `vulkan_executable_def.fbs`.
enum RootField { kPipelines, kSetLayouts, kPipelineLayouts, kShaderModules };
enum PipelineField { kShader, kEntryPoint, kLayout, kDispatchAbi = 5 };
enum LayoutField { kSets, kPushRanges };
enum SetField { kBindings };
enum BindingField { kBindingNumber, kDescriptorType, kDescriptorCount };
enum ShaderField { kSpirv };

void require_plain(bool holds) {
  if (holds) return;
  Mln::raise(DriverErrors::kCannotLoad,
             "it takes more than one set of storage buffers, and push constants");
}

/// The one element of an array, or nothing if it is empty.
template <typename T>
std::optional<T> only_element(const Table& table, int field) {
  const auto bytes = table.array(field, sizeof(T));
  if (bytes.empty()) return std::nullopt;
  require_plain(bytes.size() == sizeof(T));
  T value;
  std::memcpy(&value, bytes.data(), sizeof value);
  return value;
}

std::uint32_t count_bindings(const Table& set) {
  std::uint32_t count = 0;
  for (const Table& binding : set.tables(kBindings)) {
    require_plain(binding.number<std::uint32_t>(kBindingNumber) == count++ &&
                  binding.number<std::uint32_t>(kDescriptorCount) == 1 &&
                  binding.number<std::uint32_t>(kDescriptorType) ==
                      VK_DESCRIPTOR_TYPE_STORAGE_BUFFER);
  }
  return count;
}

}  // namespace

Gpu::ExecutableFile read_spirv_file(std::span<const std::uint8_t> file) {
  Gpu::ExecutableTables tables(file, "VKE1");
  const Table root = tables.root();
  const std::vector<Table> sets = root.tables(kSetLayouts);
  const std::vector<Table> layouts = root.tables(kPipelineLayouts);

  Gpu::ExecutableFile contents;
  for (const Table& shader : root.tables(kShaderModules)) {
    contents.modules.push_back(shader.array(kSpirv, sizeof(std::uint32_t)));
  }
  for (const Table& pipeline : root.tables(kPipelines)) {
    require_plain(pipeline.number<std::uint8_t>(kDispatchAbi) == 0);
    const auto layout = pipeline.number<std::uint32_t>(kLayout);
    require_intact(layout < layouts.size());
    Gpu::KernelSignature signature{std::string(pipeline.text(kEntryPoint))};
    if (const auto set = only_element<std::uint32_t>(layouts[layout], kSets)) {
      require_intact(*set < sets.size());
      signature.binding_count = count_bindings(sets[*set]);
    }
    if (const auto range = only_element<VkPushConstantRange>(layouts[layout], kPushRanges)) {
      require_plain(range->offset == 0);
      signature.constant_count = range->size / sizeof(std::uint32_t);
    }
    contents.exports.push_back({std::move(signature), pipeline.number<std::uint32_t>(kShader)});
  }
  return contents;
}

std::uint64_t written_bindings(std::span<const std::uint32_t> words) {
  // From the SPIR-V specification.
  constexpr std::uint32_t kMagic = 0x07230203;
  constexpr std::size_t kHeaderWords = 5;
  enum Opcode { kTypePointer = 32, kVariable = 59, kDecorate = 71, kMemberDecorate = 72 };
  enum Decoration { kNonWritable = 24, kBinding = 33 };
  const auto require_spirv = [](bool holds) {
    if (!holds) Mln::raise(DriverErrors::kCannotLoad, "a shader is not SPIR-V");
  };
  require_spirv(words.size() >= kHeaderWords && words[0] == kMagic);

  // Decorations come before types, and types before variables.
  std::set<std::uint32_t> read_only;
  std::map<std::uint32_t, std::uint32_t> bindings;
  std::uint64_t written = 0;
  for (words = words.subspan(kHeaderWords); !words.empty(); words = words.subspan(words[0] >> 16)) {
    const std::uint32_t length = words[0] >> 16;
    require_spirv(length != 0 && length <= words.size());
    const auto is = [&](Opcode opcode, std::uint32_t least_length) {
      return (words[0] & 0xFFFF) == opcode && length >= least_length;
    };
    if ((is(kDecorate, 3) && words[2] == kNonWritable) ||
        (is(kMemberDecorate, 4) && words[3] == kNonWritable) ||
        (is(kTypePointer, 4) && read_only.contains(words[3]))) {
      read_only.insert(words[1]);
    } else if (is(kDecorate, 4) && words[2] == kBinding) {
      bindings[words[1]] = words[3];
    } else if (is(kVariable, 4) && bindings.contains(words[2]) && !read_only.contains(words[1]) &&
               !read_only.contains(words[2])) {
      written |= std::uint64_t{1} << (bindings[words[2]] % 64);
    }
  }
  return written;
}

}  // namespace M::Vulkan
