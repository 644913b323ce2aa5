#include "base/json.hpp"

#include <nlohmann/json.hpp>

#include <mln/error.hpp>

namespace Mln {
namespace {

constexpr Error kInvalidJson{608, "`{}` is not valid JSON: {}"};
constexpr int kMaxNesting = 128;

/// The parser does not recurse, but copying and printing its result do. Its own callback could
/// count the depth too, but makes a long object take quadratic time.
void check_nesting(const nlohmann::json& value, std::string_view source, int depth) {
  if (!value.is_structured()) return;
  if (depth == kMaxNesting) {
    raise(kInvalidJson, source, message("it is nested more than {} deep", kMaxNesting));
  }
  for (const nlohmann::json& element : value) check_nesting(element, source, depth + 1);
}

}  // namespace

nlohmann::json parse_json(std::string_view text, std::string_view source) {
  try {
    nlohmann::json value = nlohmann::json::parse(text);
    check_nesting(value, source, 0);
    return value;
  } catch (const nlohmann::json::exception& error) {
    const std::string_view reason = error.what();
    raise(kInvalidJson, source, reason.substr(reason.find("] ") + 2));
  }
}

}  // namespace Mln
