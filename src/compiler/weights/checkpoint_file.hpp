#pragma once

// The readers of the checkpoint formats, and the checks that they share.

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "compiler/weights/checkpoint_tensor.hpp"

namespace Mln::Compiler {

/// The bytes of one checkpoint, as a reader sees them. Every failure throws E1201.
class CheckpointFile {
 public:
  CheckpointFile(std::string path, std::span<const std::uint8_t> bytes)
      : path_(std::move(path)), bytes_(bytes) {}

  /// Its tensors, as views of the bytes. The contents decide the format, not the name.
  [[nodiscard]] std::vector<CheckpointTensor> tensors();
  /// Its metadata as a JSON object, if it is a GGUF file. `tensors` must have accepted the bytes.
  [[nodiscard]] std::optional<std::string> metadata();

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] std::uint64_t size() const { return bytes_.size(); }

  /// Refuses a header that has `length` bytes beyond those that were asked for, if that is too
  /// many.
  void check_header_room(std::uint64_t length) const;

  /// A part of the header. The parts that are asked for may add up to 100 MiB.
  [[nodiscard]] std::string_view header(std::uint64_t offset, std::uint64_t length);

  template <typename Plain>
  [[nodiscard]] Plain header(std::uint64_t offset) {
    Plain value{};
    header(offset, sizeof value).copy(reinterpret_cast<char*>(&value), sizeof value);
    return value;
  }

  /// The bytes of the tensor `key`, at `offset` in the data that begins at `start`.
  [[nodiscard]] std::span<const std::uint8_t> data(std::string_view key, std::uint64_t start,
                                                   std::uint64_t offset,
                                                   std::uint64_t length) const;

  void check_rank(std::string_view key, std::uint64_t rank) const;
  /// Checks its rank, and its size if its dtype is known: another matters only to a graph that uses
  /// the tensor.
  void check(const CheckpointTensor& tensor) const;

  [[noreturn]] void refuse(const std::string& reason,
                           std::string help = "download or save the file again") const;

 private:
  std::string path_;
  std::span<const std::uint8_t> bytes_;
  std::uint64_t header_bytes_ = 0;
};

[[nodiscard]] std::vector<CheckpointTensor> read_safetensors(CheckpointFile& file);
[[nodiscard]] std::vector<CheckpointTensor> read_gguf(CheckpointFile& file);
[[nodiscard]] std::string read_gguf_metadata(CheckpointFile& file);
[[nodiscard]] std::vector<CheckpointTensor> read_irpa(CheckpointFile& file);

}  // namespace Mln::Compiler
