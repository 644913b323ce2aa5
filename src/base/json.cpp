#include "base/json.hpp"

#include <nlohmann/json.hpp>

#include <mln/error.hpp>

namespace Mln {
namespace {

constexpr Error kInvalidJson{608, "`{}` is not valid JSON: {}"};
constexpr int kMaxNesting = 128;

/// The parser does not recurse, but copying and printing its result do, and it allocates for
/// each `[`. Its own callback could count the depth too, but makes a long object take quadratic
/// time.
void check_nesting(std::string_view text, std::string_view source) {
  std::ptrdiff_t depth = 0;
  bool in_string = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '\\') {
      ++i;
    } else if (text[i] == '"') {
      in_string = !in_string;
    } else if (!in_string) {
      if (text[i] == ']' || text[i] == '}') --depth;
      if ((text[i] == '[' || text[i] == '{') && ++depth > kMaxNesting) {
        raise(kInvalidJson, source, message("it is nested more than {} deep", kMaxNesting));
      }
    }
  }
}

}  // namespace

nlohmann::json parse_json(std::string_view text, std::string_view source) {
  check_nesting(text, source);
  try {
    return nlohmann::json::parse(text);
  } catch (const nlohmann::json::exception& error) {
    const std::string_view reason = error.what();
    raise(kInvalidJson, source, reason.substr(reason.find("] ") + 2));
  }
}

}  // namespace Mln
