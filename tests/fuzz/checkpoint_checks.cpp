#include "fuzz/checkpoint_checks.hpp"

#include <algorithm>
#include <vector>

#include <nlohmann/json.hpp>

#include "base/checked.hpp"
#include "base/memory_file.hpp"
#include "compiler/weights/checkpoint.hpp"
#include "compiler/weights/checkpoint_file.hpp"
#include "compiler/weights/element_formats.hpp"

namespace Fuzz {
namespace {

using namespace Mln::Compiler;

/// A repeated pattern can stand for any number of them.
constexpr std::uint64_t kMostValues = 1024;
/// Any number of tensors can share their bytes.
constexpr std::size_t kMostDecoded = 16;

void check_values(const CheckpointTensor& tensor) {
  if (find_element_format(tensor.dtype) == nullptr) return;
  require(stored_size(tensor.dtype, tensor.shape) == tensor.size(), "a tensor fits its bytes");
  const std::uint64_t count = Mln::element_count(tensor.shape).value();
  std::vector<float> whole(std::min(count, kMostValues));
  const auto first = static_cast<std::int64_t>(count - whole.size());
  tensor.read(first, whole);

  std::vector<float> parts(whole.size());
  const std::size_t cut = parts.size() / 3;
  tensor.read(first, std::span(parts).first(cut));
  tensor.read(static_cast<std::int64_t>(count - parts.size() + cut), std::span(parts).subspan(cut));
  const auto is_same = [](float a, float b) { return a == b || (a != a && b != b); };
  require(std::ranges::equal(whole, parts, is_same), "a tensor reads the same in parts");
}

/// Asks for each tensor as a graph would.
void check_lookups(Bytes file, std::span<const CheckpointTensor> tensors) {
  const Mln::MemoryFile stored(file);
  const auto checkpoint = accepted([&] { return Checkpoint({stored.path()}, {"bf16"}); }, {1202});
  if (!checkpoint) return;
  for (const CheckpointTensor& tensor : tensors) {
    StoredWeight weight;
    weight.keys = {tensor.key};
    weight.shape = tensor.shape;
    if (tensor.may_be_squeezed) weight.shape.insert(weight.shape.begin(), 1);
    if (tensor.dtype.empty()) {
      weight.shape = {static_cast<std::int64_t>(tensor.size() / (tensor.size() % 8 == 0 ? 4 : 2))};
    }
    const auto found = accepted([&] { return checkpoint->tensor_for(weight); }, {1204, 1205});
    if (found && tensor.dtype.empty()) check_values(*found);
  }
}

}  // namespace

void check_checkpoint(Bytes file) {
  const auto tensors = accepted([&] { return CheckpointFile("x", file).tensors(); }, {608, 1201});
  if (!tensors) return;
  for (const CheckpointTensor& tensor : *tensors) touch(tensor.bytes);
  const auto some = std::span(*tensors).first(std::min(tensors->size(), kMostDecoded));
  std::ranges::for_each(some, check_values);
  check_lookups(file, some);
  if (const auto metadata = CheckpointFile("x", file).metadata()) {
    require(nlohmann::json::accept(*metadata), "the metadata is JSON");
  }
}

}  // namespace Fuzz
