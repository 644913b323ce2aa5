#include "mlrt/driver/vulkan/spirv_edits.hpp"

#include <array>
#include <bit>
#include <utility>

namespace M::Vulkan {
namespace {

using Words = std::vector<std::uint32_t>;

// From the specifications of SPIR-V and GLSL.std.450.
constexpr std::size_t kHeaderWords = 5;
constexpr std::uint32_t kMlirGenerator = 22;
enum Opcode : std::uint32_t {
  kExtension = 10,
  kExtInst = 12,
  kEntryPoint = 15,
  kExecutionMode = 16,
  kCapability = 17,
  kTypeVoid = 19,
  kTypePointer = 32,
  kTypePipe = 38,
  kVariable = 59,
  kDecorate = 71,
  kFAdd = 129,
  kFSub = 131,
  kFMul = 133,
  kFDiv = 136,
};
constexpr std::uint32_t kFma = 50;
constexpr std::uint32_t kNonWritable = 24, kBinding = 33, kDescriptorSet = 34, kNoContraction = 42;
constexpr std::uint32_t kPushConstant = 9, kStorageBuffer = 12;
constexpr std::uint32_t kSpecialValuesMode = 4461;
constexpr std::uint32_t kSpecialValuesCapability = 4466;
constexpr char kFloatControls[24] = "SPV_KHR_float_controls";

void add(Words& words, Opcode opcode, std::span<const std::uint32_t> operands) {
  words.push_back((operands.size() + 1) << 16 | opcode);
  words.insert(words.end(), operands.begin(), operands.end());
}

std::uint32_t opcode_of(std::span<const std::uint32_t> instruction) {
  return instruction[0] & 0xFFFF;
}

bool is_arithmetic(std::span<const std::uint32_t> instruction) {
  const std::uint32_t opcode = opcode_of(instruction);
  return instruction.size() >= 5 &&
         (opcode == kFAdd || opcode == kFSub || opcode == kFMul || opcode == kFDiv ||
          (opcode == kExtInst && instruction[4] == kFma));
}

std::vector<std::span<const std::uint32_t>> instructions_of(std::span<const std::uint32_t> words) {
  std::vector<std::span<const std::uint32_t>> instructions;
  for (auto rest = words.subspan(kHeaderWords); !rest.empty(); rest = rest.subspan(rest[0] >> 16)) {
    instructions.push_back(rest.first(rest[0] >> 16));
  }
  return instructions;
}

/// New instructions, by the section of a module that they belong to.
struct Additions {
  Words extensions;  ///< After any capabilities.
  Words modes;
  Words decorations;
};

Words extended(std::span<const std::uint32_t> words, Additions additions) {
  Words result(words.begin(), words.begin() + kHeaderWords);
  const auto insert_once = [&](Words& section) {
    result.insert(result.end(), section.begin(), section.end());
    section.clear();
  };
  for (const auto instruction : instructions_of(words)) {
    const std::uint32_t opcode = opcode_of(instruction);
    if (opcode != kCapability) insert_once(additions.extensions);
    if (opcode == kExecutionMode) insert_once(additions.modes);
    if (opcode >= kTypeVoid && opcode <= kTypePipe) insert_once(additions.decorations);
    result.insert(result.end(), instruction.begin(), instruction.end());
  }
  return result;
}

}  // namespace

Words with_strict_floats(std::span<const std::uint32_t> words, bool keeps_special_values) {
  if (words[2] >> 16 != kMlirGenerator) return {words.begin(), words.end()};
  Additions added;
  for (const auto each : instructions_of(words)) {
    if (is_arithmetic(each)) add(added.decorations, kDecorate, std::array{each[2], kNoContraction});
    if (keeps_special_values && opcode_of(each) == kEntryPoint && each.size() > 2) {
      add(added.modes, kExecutionMode, std::array{each[2], kSpecialValuesMode, 32U});
    }
  }
  if (keeps_special_values) {
    add(added.extensions, kCapability, std::array{kSpecialValuesCapability});
    add(added.extensions, kExtension, std::bit_cast<std::array<std::uint32_t, 6>>(kFloatControls));
  }
  return extended(words, std::move(added));
}

Words with_constants_in_buffer(std::span<const std::uint32_t> words, std::uint32_t binding) {
  Words moved(words.begin(), words.end());
  Additions added;
  for (const auto each : instructions_of(words)) {
    const bool is_variable = opcode_of(each) == kVariable;
    const std::size_t storage = is_variable ? 3 : 2;
    if ((!is_variable && opcode_of(each) != kTypePointer) || each.size() < 4 ||
        each[storage] != kPushConstant) {
      continue;
    }
    moved[&each[storage] - words.data()] = kStorageBuffer;
    if (!is_variable) continue;
    add(added.decorations, kDecorate, std::array{each[2], kDescriptorSet, 0U});
    add(added.decorations, kDecorate, std::array{each[2], kBinding, binding});
    add(added.decorations, kDecorate, std::array{each[2], kNonWritable});
  }
  return extended(moved, std::move(added));
}

}  // namespace M::Vulkan
