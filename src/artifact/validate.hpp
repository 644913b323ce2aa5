#pragma once

#include <string_view>

#include <mln/error.hpp>
#include <mln/package.hpp>

namespace Mln::Package {

inline constexpr Error kTooNew{3604, "the artifact needs a newer Runtime: {}"};
inline constexpr Error kInconsistent{3610, "{}"};

/// Throws E3604, saying to upgrade because of `reason`.
[[noreturn]] void refuse_newer(std::string_view reason);

/// Throws E3604 for an ABI that is newer than this Runtime's.
void check_versions(const Requirements& requirements);

/// Throws E3610 unless the parts agree, so that whoever uses them needs no checks: names are
/// unique, and every reference and index leads somewhere.
void validate(const Contents& contents);

}  // namespace Mln::Package
