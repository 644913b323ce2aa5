#pragma once

// The metadata section: `Contents` as a JSON object with the same keys, in which each payload is
// the index of its section, or null if it is empty.

#include <string>
#include <string_view>
#include <vector>

#include <mln/package.hpp>

#include "artifact/format.hpp"

namespace Mln::Package {

struct StoredSection {
  SectionType type{};
  std::string name;
  Payload payload;
};

/// Appends the payloads of `contents` to `sections`. Throws E3610 for a name that is not UTF-8,
/// or a graph's that is too long.
[[nodiscard]] std::string write_metadata(const Contents& contents,
                                         std::vector<StoredSection>& sections);

/// Also names the `sections` that it uses. Throws E3610 if a key is missing or of the wrong type.
[[nodiscard]] Contents read_metadata(std::string_view text, std::vector<StoredSection>& sections);

}  // namespace Mln::Package
