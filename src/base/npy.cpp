#include "base/npy.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstring>

#include <mln/error.hpp>

#include "base/checked.hpp"
#include "base/max_rank.hpp"

namespace Mln {
namespace {

constexpr Error kBadFile{3160, "cannot read `{}` as a NumPy array: {}"};

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr std::size_t kHeaderAlignment = 64;

struct ElementType {
  std::string_view code;  ///< A kind and a size in bytes.
  std::string_view name;
  std::optional<DType> dtype;

  [[nodiscard]] std::size_t size() const { return code[1] - '0'; }
};

constexpr std::array<ElementType, 13> kTypes{{
    {"b1", "bool", DType::Bool},
    {"i1", "int8", DType::Int8},
    {"i2", "int16", DType::Int16},
    {"i4", "int32", DType::Int32},
    {"i8", "int64", DType::Int64},
    {"u1", "uint8", DType::UInt8},
    {"u2", "uint16", std::nullopt},
    {"u4", "uint32", DType::UInt32},
    {"u8", "uint64", DType::UInt64},
    {"f2", "float16", DType::Float16},
    {"f4", "float32", DType::Float32},
    {"f8", "float64", std::nullopt},
    // What `numpy.save` makes of `ml_dtypes.bfloat16`.
    {"V2", "bfloat16", DType::BFloat16},
}};

const ElementType* type_of(DType dtype) {
  const auto* found = std::ranges::find(kTypes, std::optional(dtype), &ElementType::dtype);
  return found == kTypes.end() ? nullptr : found;
}

struct Header {
  const ElementType* type = nullptr;
  bool is_big_endian = false;
  bool is_column_major = false;
  std::vector<std::int64_t> shape;
};

/// Takes a file apart from the front.
class Parser {
 public:
  Parser(const std::string& path, std::string_view bytes) : path_(path), rest_(bytes) {}

  [[noreturn]] void refuse(std::string_view cause,
                           std::string help = "save it again with `numpy.save`") const {
    raise(diagnostic(kBadFile, path_, cause).with_help(std::move(help)));
  }

  [[nodiscard]] std::string_view rest() const { return rest_; }

  Header header() {
    if (rest_.starts_with("PK")) {
      refuse("it is an archive, as `numpy.savez` makes", "save each array with `numpy.save`");
    }
    if (!rest_.starts_with(kMagic)) refuse("it is not a `.npy` file");
    take(kMagic.size());
    const int version = static_cast<std::uint8_t>(take(2)[0]);
    if (version < 1 || version > 3) refuse(message("its format has version {}", version));
    const std::string_view field = take(version == 1 ? 2 : 4);
    std::uint32_t length = 0;
    std::memcpy(&length, field.data(), field.size());
    return Parser(path_, take(length)).dictionary();
  }

 private:
  std::string_view take(std::size_t size) {
    if (size > rest_.size()) refuse("it is cut short");
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }

  void require(bool holds) const {
    if (!holds) refuse("its header is damaged");
  }

  bool accept(std::string_view token) {
    take(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
    if (!rest_.starts_with(token)) return false;
    take(token.size());
    return true;
  }

  std::string_view text() {
    const std::string_view quote = accept("\"") ? "\"" : "'";
    require(quote == "\"" || accept(quote));
    const std::string_view contents = take(std::min(rest_.find(quote), rest_.size()));
    require(accept(quote));
    return contents;
  }

  /// Items up to `closer`, with or without a last comma.
  template <typename ReadItem>
  void list(std::string_view closer, const ReadItem& read_item) {
    while (!accept(closer)) {
      read_item();
      if (!accept(",")) return require(accept(closer));
    }
  }

  void read_type(Header& header) {
    if (accept("[")) refuse("its elements are records", "save each field as an array of its own");
    const std::string_view described = text();
    const std::size_t start = std::min(described.find_first_not_of("<>|="), described.size());
    header.is_big_endian = described.starts_with('>');
    header.type = std::ranges::find(kTypes, described.substr(start), &ElementType::code);
    if (header.type != kTypes.end()) return;
    refuse(message("no graph takes elements of type `{}`", described),
           "convert it with `astype`; `mln inspect` shows what the graph takes");
  }

  void read_shape(Header& header) {
    require(accept("("));
    header.shape.clear();
    list(")", [&] {
      if (header.shape.size() == kMaxRank) {
        refuse(message("it has more than {} dimensions", kMaxRank), "reshape it");
      }
      std::int64_t& extent = header.shape.emplace_back();
      const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), extent);
      require(error == std::errc() && extent >= 0);
      take(end - rest_.data());
      accept("L");  // Python 2 wrote `3L`.
    });
  }

  Header dictionary() {
    Header header;
    bool has_shape = false;
    require(accept("{"));
    list("}", [&] {
      const std::string_view key = text();
      require(accept(":"));
      if (key == "descr") {
        read_type(header);
      } else if (key == "shape") {
        read_shape(header);
        has_shape = true;
      } else {
        header.is_column_major = accept("True");
        require(key == "fortran_order" && (header.is_column_major || accept("False")));
      }
    });
    require(header.type != nullptr && has_shape);
    return header;
  }

  const std::string& path_;
  std::string_view rest_;
};

/// The elements of `stored`, row-major and little-endian.
std::string normalized(std::string_view stored, const Header& header) {
  const std::size_t size = header.type->size();
  std::string elements(stored);
  if (header.is_column_major) {
    const std::size_t rank = header.shape.size();
    std::vector<std::size_t> strides(rank, size);
    for (std::size_t axis = 1; axis < rank; ++axis) {
      strides[axis] = strides[axis - 1] * header.shape[axis - 1];
    }
    std::vector<std::int64_t> index(rank);
    for (std::size_t target = 0, source = 0; target < elements.size(); target += size) {
      std::memcpy(&elements[target], &stored[source], size);
      for (std::size_t axis = rank; axis-- > 0;) {
        source += strides[axis];
        if (++index[axis] < header.shape[axis]) break;
        source -= strides[axis] * header.shape[axis];
        index[axis] = 0;
      }
    }
  }
  if (header.is_big_endian) {
    for (auto at = elements.begin(); at != elements.end(); at += size) std::reverse(at, at + size);
  }
  return elements;
}

}  // namespace

NpyArray parse_npy(std::string_view bytes, const std::string& path) {
  Parser parser(path, bytes);
  const Header header = parser.header();
  const std::string_view stored = parser.rest();
  const auto count = element_count(header.shape);
  if (!count || checked_multiply(*count, header.type->size()) != stored.size()) {
    parser.refuse(message("it has {} bytes of elements, which is not what {}{} takes",
                          stored.size(), header.type->name, header.shape));
  }
  return {normalized(stored, header), header.shape, header.type->dtype,
          std::string(header.type->name)};
}

std::string numpy_name(DType dtype) {
  const ElementType* type = type_of(dtype);
  return std::string(type != nullptr ? type->name : "");
}

std::string npy_header(DType dtype, const std::vector<std::int64_t>& shape) {
  std::string extents;
  for (const std::int64_t extent : shape) extents += message("{}, ", extent);
  std::string header = message("{{'descr': '<{}', 'fortran_order': False, 'shape': ({}), }}",
                               type_of(dtype)->code, extents);
  std::string bytes(kMagic);
  bytes += {1, 0};  // The version.
  const std::size_t header_start = bytes.size() + sizeof(std::uint16_t);
  const std::size_t start = round_up(header_start + header.size() + 1, kHeaderAlignment);
  header.resize(start - header_start, ' ');
  header.back() = '\n';
  bytes += {static_cast<char>(header.size() & 0xFF), static_cast<char>(header.size() >> 8)};
  return bytes + header;
}

}  // namespace Mln
