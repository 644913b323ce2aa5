// IREE's parameter archive: a chain of headers, each with a table of entries, their names and
// metadata, and their data. An entry is only bytes. IREE's Python package and Turbine record a
// dtype and a shape in its metadata; the command-line tools record neither.

#include <array>
#include <bit>
#include <utility>

#include <mln/message.hpp>

#include "base/checked.hpp"
#include "base/json.hpp"
#include "compiler/weights/checkpoint_file.hpp"
#include "compiler/weights/json_sizes.hpp"

namespace Mln::Compiler {
namespace {

#pragma pack(push, 1)
struct Range {
  std::uint64_t offset, length;
};

/// Offsets count from the header itself.
struct Header {
  std::array<char, 4> magic;
  std::uint16_t major_version, minor_version;
  std::uint64_t size, next_header, flags, entry_count;
  Range entries, metadata, storage;
};

/// A `Splat` or the `Range` of its data follows it.
struct Entry {
  enum Type : std::uint32_t { kErased, kSplat, kData };
  std::uint64_t size;
  std::uint32_t type;
  std::uint64_t flags;
  Range name, metadata;
  std::uint64_t alignment;
};

struct Splat {
  std::uint64_t length;
  std::array<std::uint8_t, 16> pattern;
  std::uint8_t pattern_length;
};
#pragma pack(pop)

constexpr std::uint64_t kEntryAlignment = 16;

/// NumPy's and PyTorch's names, and ours.
constexpr std::pair<std::string_view, std::string_view> kDTypes[] = {
    {"float64", "F64"},
    {"float32", "F32"},
    {"float16", "F16"},
    {"bfloat16", "BF16"},
    {"float8_e5m2", "F8_E5M2"},
    {"float8_e4m3fn", "F8_E4M3"},
    {"float8_e5m2fnuz", "F8_E5M2FNUZ"},
    {"float8_e4m3fnuz", "F8_E4M3FNUZ"},
    {"int64", "I64"},
    {"int32", "I32"},
    {"int16", "I16"},
    {"int8", "I8"},
    {"uint64", "U64"},
    {"uint32", "U32"},
    {"uint16", "U16"},
    {"uint8", "U8"},
    {"bool", "BOOL"}};

void read_type(const CheckpointFile& file, std::string_view metadata, CheckpointTensor& tensor) {
  if (!metadata.starts_with("TENSORv0:") && !metadata.starts_with("PYTORCH:")) return;
  nlohmann::json type = parse_json(metadata.substr(metadata.find(':') + 1), file.path());
  if (!type.is_object() || !type["dtype"].is_string() || !is_size_list(type["shape"])) {
    file.refuse(message("`{}` lacks a valid dtype or shape", tensor.key));
  }
  tensor.dtype = "`" + type["dtype"].get<std::string>() + "`";
  for (const auto& [theirs, ours] : kDTypes) {
    if (type["dtype"].get<std::string>() == theirs) tensor.dtype = ours;
  }
  tensor.shape = type["shape"].get<std::vector<std::int64_t>>();
  file.check(tensor);
}

/// One link of the chain.
class Archive {
 public:
  Archive(CheckpointFile& file, std::uint64_t start)
      : file_(file), start_(start), header_(file.header<Header>(start)) {
    if (std::string_view(header_.magic.data(), 4) != "IRPA") {
      file.refuse(message("there is no IRPA header at byte {}", start));
    }
    if (header_.major_version != 0 || header_.minor_version != 0) {
      file.refuse(message("it is IRPA version {}.{}, and only 0.0 is known", +header_.major_version,
                          +header_.minor_version),
                  "convert the weights to safetensors");
    }
    file.check_header_room(std::min(+header_.entries.length, file.size()) +
                           std::min(+header_.metadata.length, file.size()));
  }

  void add_tensors(std::vector<CheckpointTensor>& tensors) {
    std::uint64_t offset = 0;
    for (std::uint64_t i = 0; i < header_.entry_count; ++i) {
      const auto entry = file_.header<Entry>(locate(header_.entries, {offset, sizeof(Entry)}));
      const Range whole{locate(header_.entries, {offset, entry.size}), entry.size};
      if (entry.size < sizeof(Entry)) refuse_range();
      if (entry.type != Entry::kErased) tensors.push_back(read_tensor(entry, whole));
      offset += round_up(entry.size, kEntryAlignment);
    }
  }

  [[nodiscard]] std::optional<std::uint64_t> next() const {
    if (header_.next_header == 0) return std::nullopt;
    return start_of({header_.next_header, 0});
  }

 private:
  [[noreturn]] void refuse_range() const { file_.refuse("its table of entries is inconsistent"); }

  /// At most the file's size, so that adding to it does not overflow.
  [[nodiscard]] std::uint64_t start_of(Range segment) const {
    return start_ + std::min(+segment.offset, file_.size() - start_);
  }

  /// Where a `part` of a segment of the header is in the file.
  [[nodiscard]] std::uint64_t locate(Range segment, Range part) const {
    if (part.length == 0) return 0;
    if (!in_bounds(part.offset, part.length, segment.length)) refuse_range();
    if (!in_bounds(part.offset, part.length, file_.size() - start_of(segment))) {
      file_.refuse("it is cut short, inside its header");
    }
    return start_of(segment) + part.offset;
  }

  std::string_view text(Range range) {
    return file_.header(locate(header_.metadata, range), range.length);
  }

  CheckpointTensor read_tensor(const Entry& entry, Range whole) {
    CheckpointTensor tensor{std::string(text(entry.name)), file_.path()};
    const std::uint64_t body = whole.offset + sizeof entry;
    const std::uint64_t body_size = whole.length - sizeof entry;
    if (entry.type == Entry::kSplat) {
      if (body_size < sizeof(Splat)) refuse_range();
      read_splat(body, tensor);
    } else if (entry.type == Entry::kData) {
      const auto range = file_.header<Range>(body);
      const bool fits = in_bounds(range.offset, range.length, header_.storage.length);
      if (body_size < sizeof range || (range.length != 0 && !fits)) refuse_range();
      tensor.bytes = file_.data(tensor.key, start_of(header_.storage), range.offset, range.length);
    } else {
      file_.refuse(message("the data of `{}` is not in the file", tensor.key),
                   "save the archive with its data inside");
    }
    read_type(file_, text(entry.metadata), tensor);
    return tensor;
  }

  void read_splat(std::uint64_t offset, CheckpointTensor& tensor) {
    const auto splat = file_.header<Splat>(offset);
    if (!std::has_single_bit(splat.pattern_length) || splat.pattern_length > splat.pattern.size() ||
        splat.length % splat.pattern_length != 0) {
      file_.refuse(message("`{}` cannot fill {} bytes with a pattern of {}", tensor.key,
                           +splat.length, +splat.pattern_length));
    }
    tensor.bytes = file_.data(tensor.key, offset, offsetof(Splat, pattern), splat.pattern_length);
    tensor.repeats = splat.length / splat.pattern_length;
  }

  CheckpointFile& file_;
  std::uint64_t start_;
  Header header_;
};

}  // namespace

std::vector<CheckpointTensor> read_irpa(CheckpointFile& file) {
  std::vector<CheckpointTensor> tensors;
  for (std::optional<std::uint64_t> start = 0; start;) {
    Archive archive(file, *start);
    archive.add_tensors(tensors);
    start = archive.next();
  }
  return tensors;
}

}  // namespace Mln::Compiler
