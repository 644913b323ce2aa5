#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace Mln {

/// Where a saved state lies in a process, or is wanted. As text it is the URL-safe Base64 of
/// `MLNOFFER`, the version as a uint32, the fields, and the BLAKE2b-256 hash of all these.
struct Ticket {
  std::string metadata;  ///< Of that process's NIXL agent.
  std::uint64_t address = 0;
  std::uint64_t size = 0;
  std::string state_hash;  ///< How the saved state ends.

  /// Throws Diagnostic E3096 if `text` is something else or damaged, and E3094 if it is of a later
  /// version. White space is ignored.
  [[nodiscard]] static Ticket parse(std::string_view text);
  [[nodiscard]] std::string text() const;
};

}  // namespace Mln
