#include "compiler/weights/checkpoint_file.hpp"

#include <algorithm>

#include <mln/error.hpp>

#include "base/checked.hpp"
#include "base/max_rank.hpp"
#include "compiler/weights/element_formats.hpp"

namespace Mln::Compiler {
namespace {

constexpr Error kBadCheckpoint{1201, "cannot read the checkpoint `{}`: {}"};
constexpr std::uint64_t kMaxHeaderBytes = std::uint64_t{100} << 20;

}  // namespace

std::vector<CheckpointTensor> CheckpointFile::tensors() {
  const std::string_view text(reinterpret_cast<const char*>(bytes_.data()), bytes_.size());
  if (text.starts_with("GGUF")) return read_gguf(*this);
  if (text.starts_with("IRPA")) return read_irpa(*this);
  if (text.starts_with("version https://git-lfs")) {
    refuse("it is a Git LFS pointer, not the weights", "run `git lfs pull` in its folder");
  }
  if (size() <= sizeof(std::uint64_t)) refuse(message("it is cut short, at {} bytes", size()));
  if (text[sizeof(std::uint64_t)] == '{') return read_safetensors(*this);
  refuse("it is not a safetensors file, nor GGUF or IRPA", "convert the weights to safetensors");
}

std::optional<std::string> CheckpointFile::metadata() {
  if (header(0, 4) != "GGUF") return std::nullopt;
  return read_gguf_metadata(*this);
}

void CheckpointFile::check_header_room(std::uint64_t length) const {
  if (!in_bounds(header_bytes_, length, kMaxHeaderBytes)) {
    refuse("its header is above the limit of 100 MiB");
  }
}

std::string_view CheckpointFile::header(std::uint64_t offset, std::uint64_t length) {
  check_header_room(length);
  if (!in_bounds(offset, length, size())) refuse("it is cut short, inside its header");
  header_bytes_ += length;
  return {reinterpret_cast<const char*>(bytes_.data()) + offset, length};
}

std::span<const std::uint8_t> CheckpointFile::data(std::string_view key, std::uint64_t start,
                                                   std::uint64_t offset,
                                                   std::uint64_t length) const {
  if (length == 0) return {};
  if (!in_bounds(offset, length, UINT64_MAX)) {
    refuse(message("the byte range of `{}` overflows", key));
  }
  const auto rest = bytes_.subspan(std::min(start, size()));
  if (!in_bounds(offset, length, rest.size())) {
    refuse(message("it is cut short: `{}` ends at byte {} of the data, which has {}", key,
                   offset + length, rest.size()));
  }
  return rest.subspan(offset, length);
}

void CheckpointFile::check_rank(std::string_view key, std::uint64_t rank) const {
  if (rank <= kMaxRank) return;
  refuse(message("`{}` has {} dimensions, above the limit of {}", key, rank, kMaxRank));
}

void CheckpointFile::check(const CheckpointTensor& tensor) const {
  check_rank(tensor.key, tensor.shape.size());
  if (find_element_format(tensor.dtype) == nullptr) return;
  if (stored_size(tensor.dtype, tensor.shape) == tensor.size()) return;
  refuse(message("`{}` is {} {}, which disagrees with its {} bytes", tensor.key, tensor.dtype,
                 tensor.shape, tensor.size()));
}

void CheckpointFile::refuse(const std::string& reason, std::string help) const {
  raise(diagnostic(kBadCheckpoint, path_, reason).with_help(std::move(help)));
}

}  // namespace Mln::Compiler
