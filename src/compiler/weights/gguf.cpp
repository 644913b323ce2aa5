// The format, little-endian: "GGUF", a u32 version, and u64 counts of tensors and of settings. A
// setting is a name, a u32 type and a value. A tensor is a name, a u32 rank, its u64 extents from
// the innermost out, a u32 type and a u64 offset into the data. A name is a u64 length and bytes.
// The data starts at the next multiple of the setting `general.alignment`.

#include <algorithm>
#include <array>
#include <bit>

#include <mln/message.hpp>
#include <nlohmann/json.hpp>

#include "base/checked.hpp"
#include "compiler/weights/checkpoint_file.hpp"
#include "compiler/weights/element_formats.hpp"

namespace Mln::Compiler {
namespace {

/// By their numbers. The gaps are types that GGML has withdrawn.
constexpr std::array<std::string_view, 42> kTensorTypes{
    "F32",     "F16",   "Q4_0",   "Q4_1",  "",      "",       "Q5_0", "Q5_1",    "Q8_0",
    "Q8_1",    "Q2_K",  "Q3_K",   "Q4_K",  "Q5_K",  "Q6_K",   "Q8_K", "IQ2_XXS", "IQ2_XS",
    "IQ3_XXS", "IQ1_S", "IQ4_NL", "IQ3_S", "IQ2_S", "IQ4_XS", "I8",   "I16",     "I32",
    "I64",     "F64",   "IQ1_M",  "BF16",  "",      "",       "",     "TQ1_0",   "TQ2_0",
    "",        "",      "",       "MXFP4", "NVFP4", "Q1_0"};

enum SettingType : std::uint32_t {
  kUInt8,
  kInt8,
  kUInt16,
  kInt16,
  kUInt32,
  kInt32,
  kFloat32,
  kBool,
  kString,
  kArray,
  kUInt64,
  kInt64,
  kFloat64
};
/// By `SettingType`; 0 where it varies.
constexpr std::array<std::uint64_t, 13> kSettingBytes{1, 1, 2, 2, 4, 4, 4, 1, 0, 0, 8, 8, 8};

constexpr std::uint32_t kDefaultAlignment = 32;
constexpr int kMaxNesting = 128;
/// A value takes 16 bytes or more as JSON. The largest tokenizers have about two million.
constexpr std::uint64_t kMaxMetadataValues = 16'000'000;

std::string dtype_of(std::uint32_t type) {
  const bool is_named = type < kTensorTypes.size() && !kTensorTypes[type].empty();
  return is_named ? std::string(kTensorTypes[type]) : message("number {}", type);
}

class GgufReader {
 public:
  explicit GgufReader(CheckpointFile& file, std::uint64_t position = 0)
      : file_(file), position_(position) {}

  std::vector<CheckpointTensor> read() {
    take(4);
    check_version(next<std::uint32_t>());
    const auto tensor_count = next<std::uint64_t>();
    const std::uint32_t alignment = read_settings(next<std::uint64_t>());
    // A tensor takes ten times more memory than header, so none is kept until all are known to fit.
    CheckpointFile copy = file_;
    GgufReader(copy, position_).skip_descriptions(tensor_count);
    std::vector<CheckpointTensor> tensors;
    std::vector<std::uint64_t> offsets;
    while (tensors.size() < tensor_count) {
      tensors.push_back(read_description());
      offsets.push_back(next<std::uint64_t>());
    }
    for (std::size_t i = 0; i < tensors.size(); ++i) {
      attach_data(tensors[i], round_up(position_, alignment), offsets[i]);
    }
    return tensors;
  }

  /// Of a file that `read` accepts.
  nlohmann::json read_metadata() {
    take(4 + sizeof(std::uint32_t) + sizeof(std::uint64_t));
    auto settings = nlohmann::json::object();
    for (auto count = next<std::uint64_t>(); count > 0; --count) {
      const std::string name(next_text());
      settings[name] = read_value(next<std::uint32_t>());
    }
    return settings;
  }

 private:
  std::string_view take(std::uint64_t length) {
    const std::string_view bytes = file_.header(position_, length);
    position_ += length;
    return bytes;
  }

  template <typename Number>
  Number next() {
    position_ += sizeof(Number);
    return file_.header<Number>(position_ - sizeof(Number));
  }

  std::string_view next_text() { return take(next<std::uint64_t>()); }

  void check_version(std::uint32_t version) const {
    if (version == 2 || version == 3) return;
    if (version != 0 && version % (1 << 24) == 0) {
      file_.refuse("it is a big-endian GGUF file", "convert it with `gguf-convert-endian`");
    }
    file_.refuse(message("it is GGUF version {}, and only 2 and 3 are known", version),
                 "convert the model again");
  }

  /// Returns the alignment, which is all that the tensors need of them.
  std::uint32_t read_settings(std::uint64_t count) {
    std::uint32_t alignment = kDefaultAlignment;
    for (; count > 0; --count) {
      const std::string_view name = next_text();
      const auto type = next<std::uint32_t>();
      if (name != "general.alignment") {
        skip_values(name, type, 1, 0);
        continue;
      }
      alignment = next<std::uint32_t>();
      if (type != kUInt32 || !std::has_single_bit(alignment)) {
        file_.refuse("`general.alignment` is not a power of two of 32 bits");
      }
    }
    return alignment;
  }

  void skip_values(std::string_view name, std::uint32_t type, std::uint64_t count, int depth) {
    if (type >= kSettingBytes.size()) {
      file_.refuse(message("the setting `{}` has the unknown type {}", name, type));
    }
    if (depth > kMaxNesting) {
      file_.refuse(message("the setting `{}` is nested more than {} deep", name, kMaxNesting));
    }
    if (type == kString) {
      for (; count > 0; --count) next_text();
    } else if (type == kArray) {
      for (; count > 0; --count) {
        const auto element_type = next<std::uint32_t>();
        skip_values(name, element_type, next<std::uint64_t>(), depth + 1);
      }
    } else {
      take(checked_multiply(count, kSettingBytes[type]).value_or(UINT64_MAX));
    }
  }

  nlohmann::json read_value(std::uint32_t type) {
    switch (type) {
      case kUInt8:
        return next<std::uint8_t>();
      case kInt8:
        return next<std::int8_t>();
      case kUInt16:
        return next<std::uint16_t>();
      case kInt16:
        return next<std::int16_t>();
      case kUInt32:
        return next<std::uint32_t>();
      case kInt32:
        return next<std::int32_t>();
      case kUInt64:
        return next<std::uint64_t>();
      case kInt64:
        return next<std::int64_t>();
      case kFloat32:
        return next<float>();
      case kFloat64:
        return next<double>();
      case kBool:
        return next<std::uint8_t>() != 0;
      case kString:
        return next_text();
      default:
        return read_array();
    }
  }

  nlohmann::json read_array() {
    const auto type = next<std::uint32_t>();
    const auto count = next<std::uint64_t>();
    if (metadata_values_ += count; metadata_values_ > kMaxMetadataValues) {
      file_.refuse(message("its metadata is above the limit of {} values", kMaxMetadataValues));
    }
    auto values = nlohmann::json::array();
    while (values.size() < count) values.push_back(read_value(type));
    return values;
  }

  void skip_descriptions(std::uint64_t count) {
    for (; count > 0; --count) {
      const std::string_view key = next_text();
      const auto rank = next<std::uint32_t>();
      file_.check_rank(key, rank);
      take(rank * sizeof(std::uint64_t) + sizeof(std::uint32_t) + sizeof(std::uint64_t));
    }
  }

  CheckpointTensor read_description() {
    // GGML's own writer stores a [1, n] matrix as [n].
    CheckpointTensor tensor{
        .key = std::string(next_text()), .file = file_.path(), .may_be_squeezed = true};
    const auto rank = next<std::uint32_t>();
    file_.check_rank(tensor.key, rank);
    tensor.shape.resize(rank);
    std::generate(tensor.shape.rbegin(), tensor.shape.rend(), [&] { return next<std::int64_t>(); });
    tensor.dtype = dtype_of(next<std::uint32_t>());
    return tensor;
  }

  void attach_data(CheckpointTensor& tensor, std::uint64_t start, std::uint64_t offset) const {
    if (find_element_format(tensor.dtype) == nullptr) return;
    const auto size = stored_size(tensor.dtype, tensor.shape);
    if (!size) {
      file_.refuse(message("`{}` is {} {}, whose size overflows or whose rows are not whole blocks",
                           tensor.key, tensor.dtype, tensor.shape));
    }
    tensor.bytes = file_.data(tensor.key, start, offset, *size);
  }

  CheckpointFile& file_;
  std::uint64_t position_;
  std::uint64_t metadata_values_ = 0;
};

}  // namespace

std::vector<CheckpointTensor> read_gguf(CheckpointFile& file) {
  return GgufReader(file).read();
}

std::string read_gguf_metadata(CheckpointFile& file) {
  return GgufReader(file).read_metadata().dump(-1, ' ', false,
                                               nlohmann::json::error_handler_t::replace);
}

}  // namespace Mln::Compiler
