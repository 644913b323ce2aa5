#pragma once

#include <string>
#include <string_view>

namespace Tokenizers {

/// Rewrites a pattern for Oniguruma, the engine of `tokenizers`, so that PCRE2 matches the same.
///
/// The two read much of the same syntax differently, so this passes only what it knows, and throws
/// std::invalid_argument, which names the construct, for the rest.
[[nodiscard]] std::string translate_oniguruma(std::string_view pattern);

/// The PCRE2 pattern that matches exactly `text`.
[[nodiscard]] std::string literal_pattern(std::string_view text);

}  // namespace Tokenizers
