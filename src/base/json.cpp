#include "base/json.hpp"

#include <sstream>
#include <string>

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

[[noreturn]] void refuse(std::string_view source, const nlohmann::json::exception& error) {
  const std::string_view reason = error.what();
  raise(kInvalidJson, source, reason.substr(reason.find("] ") + 2));
}

/// From the leaves up, since destroying an empty array or object allocates nothing.
void empty_out(nlohmann::json& value) {
  if (!value.is_structured()) return;
  for (nlohmann::json& member : value) empty_out(member);
  value.clear();
}

}  // namespace

nlohmann::json parse_json(std::string_view text, std::string_view source) {
  check_nesting(text, source);
  try {
    return nlohmann::json::parse(text);
  } catch (const nlohmann::json::exception& error) {
    refuse(source, error);
  }
}

void DismantleJson::operator()(nlohmann::json* root) const {
  empty_out(*root);
  delete root;
}

JsonDocument parse_json_document(std::string_view text, std::string_view source) {
  check_nesting(text, source);
  JsonDocument root(new nlohmann::json);
  // Unlike `parse`, this builds in place, so that half a document is dismantled too.
  std::istringstream stream{std::string(text)};
  try {
    stream >> *root;
  } catch (const nlohmann::json::exception& error) {
    refuse(source, error);
  }
  if (!(stream >> std::ws).eof()) raise(kInvalidJson, source, "there is text after its end");
  return root;
}

}  // namespace Mln
