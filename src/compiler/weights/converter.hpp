#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include <mln/sdk/codec.hpp>

#include "base/atomic_file.hpp"
#include "compiler/weights/checkpoint_tensor.hpp"
#include "compiler/weights/storage.hpp"

namespace Mln::Compiler {

/// Turns one checkpoint tensor into its stored form, a slab of rows at a time.
///
/// A row is an output of a matrix in panels, and otherwise all at one index of the first axis.
class WeightConverter {
 public:
  /// `reader` decodes `tensor` if the checkpoint cannot, and `writer` is the codec of
  /// `weight.encoding`; each may be null. `offsets` has each component's place in the file. What
  /// the arguments refer to must outlive this object.
  WeightConverter(const StoredWeight& weight, CheckpointTensor tensor, const Sdk::Codec* reader,
                  const Sdk::Codec* writer, std::map<std::string, std::uint64_t> offsets);

  [[nodiscard]] std::int64_t rows() const { return rows_; }
  /// Each slab starts at a multiple of this. It depends on the weight alone, and so do the bytes.
  [[nodiscard]] std::int64_t slab_rows() const;
  /// The codec that makes the whole tensor one slab; null if there is none.
  [[nodiscard]] const Sdk::Codec* codec_needing_all_rows() const;
  [[nodiscard]] std::uint64_t memory_for(std::int64_t count) const;

  /// Writes one slab. Any number of threads may call at once.
  ///
  /// Throws E1206 if the codec refuses the values, E1208 if its `encode` and `decode` disagree, and
  /// E1209 if `reader` fails.
  void convert(std::int64_t first, std::int64_t count, AtomicFile& file) const;

 private:
  [[nodiscard]] std::vector<float> read(std::int64_t first, std::int64_t count) const;
  [[nodiscard]] std::vector<float> read_by_codec(std::int64_t first, std::int64_t count) const;
  [[nodiscard]] std::vector<std::uint8_t> pack(std::span<const float> values) const;
  [[nodiscard]] std::vector<Sdk::Parameter::Component> encode(std::span<const float> values) const;
  [[noreturn]] void refuse_values(std::string_view reason) const;

  const StoredWeight& weight_;
  CheckpointTensor tensor_;
  const Sdk::Codec* reader_;
  const Sdk::Codec* writer_;
  std::map<std::string, std::uint64_t> offsets_;
  std::int64_t rows_;
  std::int64_t width_;
};

}  // namespace Mln::Compiler
