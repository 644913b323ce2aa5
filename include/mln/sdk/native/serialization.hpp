#pragma once

// How values cross imports and typed `invoke`. A type X takes part through two specializations:
//
//   template <> struct Mln::Sdk::Native::Return<X> {
//     static void write(Return<void>::Writer& writer, const X& x) { writer.write_field(x.name); }
//   };
//   template <> struct Mln::Sdk::Native::Argument<X> {
//     static X read(Argument<void>::Reader& reader) { return {reader.read_field<std::string>()}; }
//   };
//
// The encoding is little-endian, and a field is a uint32 length and then the value.

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include <mln/error.hpp>

namespace Mln::Sdk::Native {

static_assert(std::endian::native == std::endian::little);

/// Writes an X. If every X takes the same number of bytes, say so in `fixed_size`.
template <typename X>
struct Return;

/// Reads an X.
template <typename X>
struct Argument;

namespace Detail {

inline constexpr Error kShortValue{3810,
                                   "a serialized value is cut short: {} bytes needed, {} left"};
inline constexpr Error kLeftoverBytes{3811, "{} bytes are left over after a serialized value"};
inline constexpr Error kValueTooLong{3812, "a length of {} is too large to serialize"};

template <typename X>
concept Number = (std::is_arithmetic_v<X> && !std::is_same_v<X, bool>) || std::is_enum_v<X>;

template <typename X>
concept FixedSize = requires { Return<X>::fixed_size; };

template <typename X>
inline constexpr bool kIsArray = false;
template <typename X, std::size_t N>
inline constexpr bool kIsArray<std::array<X, N>> = true;

[[nodiscard]] inline std::uint32_t checked_length(std::uint64_t length) {
  if (length > UINT32_MAX) raise(kValueTooLong, length);
  return static_cast<std::uint32_t>(length);
}

}  // namespace Detail

template <>
struct Return<void> {
  class Writer {
   public:
    /// Appends `bytes` as they are.
    void write(std::span<const std::byte> bytes) {
      bytes_.insert(bytes_.end(), bytes.begin(), bytes.end());
    }

    template <typename X>
      requires(!std::is_convertible_v<const X&, std::span<const std::byte>> || Detail::kIsArray<X>)
    void write(const X& value) {
      if constexpr (std::is_convertible_v<const X&, std::string_view> && !std::is_class_v<X>) {
        write(std::string_view(value));
      } else {
        Return<X>::write(*this, value);
      }
    }

    template <typename X>
    void write_field(const X& value) {
      const std::size_t start = size();
      bytes_.resize(start + sizeof(std::uint32_t));
      write(value);
      const std::uint32_t length = Detail::checked_length(size() - start - sizeof(length));
      std::memcpy(&bytes_[start], &length, sizeof(length));
    }

    [[nodiscard]] const std::vector<std::byte>& bytes() const { return bytes_; }
    [[nodiscard]] std::size_t size() const { return bytes_.size(); }

   private:
    std::vector<std::byte> bytes_;
  };
};

template <>
struct Argument<void> {
  /// Reads from bytes that it does not own. Raises E3810 if they run out.
  class Reader {
   public:
    explicit Reader(std::span<const std::byte> bytes) : rest_(bytes) {}

    template <typename X>
    [[nodiscard]] X read() {
      return Argument<X>::read(*this);
    }

    /// Fills `destination` with the next bytes.
    void read(std::span<std::byte> destination) {
      const auto source = take(destination.size());
      if (!source.empty()) std::memcpy(destination.data(), source.data(), source.size());
    }

    template <typename X>
    [[nodiscard]] X read_field() {
      std::uint32_t length = 0;
      read(std::as_writable_bytes(std::span(&length, 1)));
      Reader field(take(length));
      X value = field.read<X>();
      field.expect_end();
      return value;
    }

    [[nodiscard]] std::size_t remaining() const { return rest_.size(); }
    [[nodiscard]] bool empty() const { return rest_.empty(); }

    /// The next `count` bytes, uncopied.
    [[nodiscard]] std::span<const std::byte> take(std::size_t count) {
      if (count > remaining()) raise(Detail::kShortValue, count, remaining());
      const auto taken = rest_.first(count);
      rest_ = rest_.subspan(count);
      return taken;
    }

    /// Raises E3811 unless everything has been read.
    void expect_end() const {
      if (!empty()) raise(Detail::kLeftoverBytes, remaining());
    }

   private:
    std::span<const std::byte> rest_;
  };
};

template <Detail::Number X>
struct Return<X> {
  static constexpr std::size_t fixed_size = sizeof(X);
  static void write(Return<void>::Writer& writer, const X& value) {
    writer.write(std::as_bytes(std::span(&value, 1)));
  }
};

template <Detail::Number X>
struct Argument<X> {
  static X read(Argument<void>::Reader& reader) {
    X value{};
    reader.read(std::as_writable_bytes(std::span(&value, 1)));
    return value;
  }
};

template <>
struct Return<std::string_view> {
  static void write(Return<void>::Writer& writer, std::string_view text) {
    writer.write(std::as_bytes(std::span(text)));
  }
};

template <>
struct Return<std::string> : Return<std::string_view> {};

/// Takes all the remaining bytes: inside a larger value, make it a field.
template <>
struct Argument<std::string> {
  static std::string read(Argument<void>::Reader& reader) {
    const auto bytes = reader.take(reader.remaining());
    return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
  }
};

template <typename X>
struct Return<std::vector<X>> {
  static void write(Return<void>::Writer& writer, const std::vector<X>& values) {
    if constexpr (Detail::Number<X>) {
      writer.write(std::as_bytes(std::span(values)));
    } else if constexpr (Detail::FixedSize<X>) {
      for (const X& value : values) writer.write(value);
    } else {
      writer.write(Detail::checked_length(values.size()));
      for (const X& value : values) writer.write_field(value);
    }
  }
};

/// Elements of a fixed size are packed, and take all the remaining bytes.
template <typename X>
struct Argument<std::vector<X>> {
  static std::vector<X> read(Argument<void>::Reader& reader) {
    std::vector<X> values;
    if constexpr (Detail::FixedSize<X>) {
      values.reserve(reader.remaining() / Return<X>::fixed_size);
      while (!reader.empty()) {
        Argument<void>::Reader element(reader.take(Return<X>::fixed_size));
        values.push_back(element.read<X>());
        element.expect_end();
      }
    } else {
      // The count is the sender's word, so nothing is reserved for it.
      for (auto count = reader.read<std::uint32_t>(); count > 0; --count) {
        values.push_back(reader.read_field<X>());
      }
    }
    return values;
  }
};

namespace Detail {

/// One field for each element of a pair or tuple.
template <typename Tuple, typename... Elements>
struct Fields {
  static void write(Return<void>::Writer& writer, const Tuple& tuple) {
    std::apply([&](const auto&... elements) { (writer.write_field(elements), ...); }, tuple);
  }
  static Tuple read([[maybe_unused]] Argument<void>::Reader& reader) {
    return Tuple{reader.read_field<Elements>()...};
  }
};

}  // namespace Detail

template <typename A, typename B>
struct Return<std::pair<A, B>> : Detail::Fields<std::pair<A, B>, A, B> {};
template <typename A, typename B>
struct Argument<std::pair<A, B>> : Detail::Fields<std::pair<A, B>, A, B> {};
template <typename... X>
struct Return<std::tuple<X...>> : Detail::Fields<std::tuple<X...>, X...> {};
template <typename... X>
struct Argument<std::tuple<X...>> : Detail::Fields<std::tuple<X...>, X...> {};

template <typename X, std::size_t N>
struct Return<std::array<X, N>> {
  static void write(Return<void>::Writer& writer, const std::array<X, N>& values) {
    for (const X& value : values) writer.write_field(value);
  }
};

template <typename X, std::size_t N>
struct Argument<std::array<X, N>> {
  static std::array<X, N> read(Argument<void>::Reader& reader) {
    std::array<X, N> values{};
    for (X& value : values) value = reader.read_field<X>();
    return values;
  }
};

/// The bytes of `value`.
template <typename X>
[[nodiscard]] std::vector<std::byte> serialize(const X& value) {
  Return<void>::Writer writer;
  writer.write(value);
  return writer.bytes();
}

/// The X that `bytes` hold. Raises E3810 if they are too few, and E3811 if too many.
template <typename X>
[[nodiscard]] X deserialize(std::span<const std::byte> bytes) {
  Argument<void>::Reader reader(bytes);
  X value = reader.read<X>();
  reader.expect_end();
  return value;
}

}  // namespace Mln::Sdk::Native
