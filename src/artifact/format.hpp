#pragma once

// The layout of a `.mln` file. Numbers are little-endian.
//
//   Header | SectionEntry * section_count | zeros | payload | zeros | payload ... | end of file
//
// Payloads follow the order of the table, each at a multiple of `kPayloadAlignment`. The header's
// hash covers the header and the table, and the table has a hash of each payload, so that every
// byte is either hashed or zero. One section is the metadata (metadata.hpp), which says what the
// others are for.
//
// To extend it, add a section type or a metadata key. A reader skips a key that it does not know,
// and a section too if it is marked optional. What an old reader must not ignore needs a mandatory
// section. `kFormatVersion` changes only with this layout, and its place in the header never does.
// docs/formats.md is the specification.

#include <array>
#include <bit>
#include <cstdint>
#include <span>
#include <string_view>

#include "artifact/hash.hpp"

namespace Mln::Package {

static_assert(std::endian::native == std::endian::little);

/// As in PNG, a transfer that alters line ends or the top bit spoils it.
inline constexpr std::array<std::uint8_t, 8> kMagic{0x89, 'M', 'L', 'N', '\r', '\n', 0x1a, '\n'};
inline constexpr std::uint32_t kFormatVersion = 1;
inline constexpr std::uint64_t kPayloadAlignment = 4096;
inline constexpr std::uint32_t kMaxSections = 1'000'000;

enum class SectionType : std::uint32_t {
  Metadata = 1,
  Bytecode = 2,
  Weights = 3,
  Wasm = 4,
  PrecompiledWasm = 5,
  Provider = 6,
  Library = 7,
  Asset = 8,
  Driver = 9,
  Signature = 10,
  Cases = 11,
};

/// Empty for a type that this version does not know.
[[nodiscard]] std::string_view section_type_name(SectionType type);

struct Header {
  std::array<std::uint8_t, 8> magic = kMagic;
  std::uint32_t version = kFormatVersion;
  std::uint32_t section_count = 0;
  std::uint64_t file_size = 0;
  std::uint64_t reserved = 0;
  Hash hash{};  ///< Of the fields above, then the table.
};

/// The only flag. A reader treats a section with any other as being of an unknown type.
inline constexpr std::uint32_t kOptionalSection = 1;

struct SectionEntry {
  SectionType type{};
  std::uint32_t flags = 0;
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
  std::uint64_t reserved = 0;
  Hash hash{};
};

static_assert(sizeof(Header) == 64 && sizeof(SectionEntry) == 64);

template <typename T>
[[nodiscard]] std::span<const std::uint8_t> raw_bytes(std::span<const T> values) {
  return {reinterpret_cast<const std::uint8_t*>(values.data()), values.size_bytes()};
}

template <typename T>
[[nodiscard]] std::span<std::uint8_t> mutable_raw_bytes(std::span<T> values) {
  return {reinterpret_cast<std::uint8_t*>(values.data()), values.size_bytes()};
}

/// What `header.hash` should be.
[[nodiscard]] Hash table_hash(const Header& header, std::span<const SectionEntry> table);

}  // namespace Mln::Package
