#pragma once

#include <cstring>

#include "mlrt/driver/errors.hpp"
#include "mlrt/driver/flat_table.hpp"

namespace M::Gpu {

inline void require_intact(bool holds) {
  if (!holds) Mln::raise(DriverErrors::kCannotLoad, "its tables are damaged");
}

using Table = FlatTable<require_intact>;

/// The FlatBuffer of one of IREE's GPU executables, behind its header.
class ExecutableTables {
 public:
  ExecutableTables(std::span<const std::uint8_t> file, std::string_view magic)
      : contents_(contents_of(file, magic)), verifier_(contents_.data(), contents_.size()) {}

  [[nodiscard]] Table root() { return {verifier_, contents_.data()}; }

 private:
  struct Header {
    char magic[4];
    std::uint32_t version;
    std::uint64_t size;
    std::uint64_t reserved[6];
  };

  static std::span<const std::uint8_t> contents_of(std::span<const std::uint8_t> file,
                                                   std::string_view magic) {
    Header header{};
    if (file.size() >= sizeof header) std::memcpy(&header, file.data(), sizeof header);
    if (std::string_view(header.magic, sizeof header.magic) != magic || header.version != 0) {
      Mln::raise(DriverErrors::kCannotLoad, Mln::message("it is no `{}` file of IREE's", magic));
    }
    require_intact(header.size <= file.size() - sizeof header &&
                   header.size < FLATBUFFERS_MAX_BUFFER_SIZE &&
                   reinterpret_cast<std::uintptr_t>(file.data()) % sizeof(std::uint32_t) == 0);
    return file.subspan(sizeof header, header.size);
  }

  std::span<const std::uint8_t> contents_;
  flatbuffers::Verifier verifier_;
};

}  // namespace M::Gpu
