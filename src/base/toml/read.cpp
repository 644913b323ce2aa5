// The one file that sees toml++. It is compiled in, so that a deployment needs no library for it.

// Bad input breaks some of its assertions, which NDEBUG would hand to the optimizer as facts.
#undef NDEBUG
#define TOML_ASSERT(condition) static_cast<void>(0)
#define TOML_ENABLE_FORMATTERS 0
// Otherwise it reads floats with a stream, which reports a lack of memory as bad input.
#define TOML_FLOAT_CHARCONV 1

#include <algorithm>
#include <utility>

#include <toml++/toml.h>

#include "base/mapped_file.hpp"
#include "base/toml/value.hpp"

namespace Mln::Toml {
namespace {

constexpr std::size_t kMaxBytes = 4 << 20;
constexpr int kMaxNesting = 64;
/// Each value has a copy of its key, and each table one of its path. Without a limit, one long key
/// over many values would take memory that is quadratic in the size of the file.
constexpr std::size_t kMaxKeyBytes = 64 << 20;
constexpr Error kLongKeys{425, "the keys of the file's values take more than {} bytes in all"};

using File = std::shared_ptr<const SourceFile>;

/// The offset of the last character of the string that opens at `start`.
std::size_t string_end(std::string_view text, std::size_t start) {
  const char quote = text[start];
  const std::string triple(3, quote);
  const std::string closing = text.substr(start).starts_with(triple) ? triple : triple.substr(2);
  for (std::size_t i = start + closing.size(); i < text.size(); ++i) {
    if (text[i] == '\\' && quote == '"') {
      ++i;
    } else if (text.substr(i).starts_with(closing)) {
      return std::min(text.find_first_not_of(quote, i), text.size()) - 1;
    }
  }
  return text.size();
}

/// toml++ recurses once for each part of a dotted key, with no limit, so those are counted first.
void check_nesting(const File& file) {
  const std::string_view text = file->text;
  int dots = 0;
  int brackets = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    i = token_end(text, i);
    if (c == '.') ++dots;
    if (c == '\n' || c == '=' || c == ',') dots = 0;
    if (c == '[' || c == '{') ++brackets;
    if (c == ']' || c == '}') --brackets;
    if (std::max(dots, brackets) > kMaxNesting) {
      const auto line = static_cast<std::size_t>(std::ranges::count(text.substr(0, i), '\n')) + 1;
      Place{file, line}.fail(diagnostic(kTooDeep, kMaxNesting));
    }
  }
}

Place place_of(const File& file, const toml::source_region& region) {
  return {file, std::max<std::size_t>(region.begin.line, 1),
          std::max<std::size_t>(region.begin.column, 1)};
}

std::string float_text(double number) {
  const std::string text = Detail::number_text(number);
  return text + (text.find_first_of(".en") == std::string::npos ? ".0" : "");
}

/// Fills in `value`, which already has its key, and adds what it copies of keys to `key_bytes`.
void convert(const toml::node& node, const File& file, int depth, Value& value,
             std::size_t& key_bytes) {
  value.place = place_of(file, node.source());
  if (depth > kMaxNesting) value.place.fail(diagnostic(kTooDeep, kMaxNesting));
  key_bytes += value.key.size() + (node.is_table() && value.owner ? value.owner->size() : 0);
  if (key_bytes > kMaxKeyBytes) {
    value.place.fail(diagnostic(kLongKeys, kMaxKeyBytes), "use shorter keys");
  }
  if (const auto* table = node.as_table()) {
    const auto owner = std::make_shared<const std::string>(value.path());
    for (const auto& [key, member] : *table) {
      value.members.push_back({.key = std::string(key.str()),
                               .owner = owner,
                               .key_place = place_of(file, key.source())});
      convert(member, file, depth + 1, value.members.back(), key_bytes);
    }
    std::ranges::sort(value.members, {}, [](const Value& member) {
      return std::pair(member.key_place.line, member.key_place.column);
    });
  } else if (const auto* array = node.as_array()) {
    value.kind = Value::Kind::Array;
    for (const toml::node& element : *array) {
      value.members.push_back(
          {.key = value.key, .owner = value.owner, .key_place = value.key_place});
      convert(element, file, depth + 1, value.members.back(), key_bytes);
    }
  } else if (const auto* string = node.as_string()) {
    value.kind = Value::Kind::String;
    value.text = string->get();
  } else if (const auto* integer = node.as_integer()) {
    value.kind = Value::Kind::Integer;
    value.whole = integer->get();
    value.real = static_cast<double>(value.whole);
    value.text = std::to_string(value.whole);
  } else if (const auto* real = node.as_floating_point()) {
    value.kind = Value::Kind::Float;
    value.real = real->get();
    value.text = float_text(value.real);
  } else if (const auto* boolean = node.as_boolean()) {
    value.kind = Value::Kind::Boolean;
    value.whole = boolean->get() ? 1 : 0;
    value.text = boolean->get() ? "true" : "false";
  } else {
    value.kind = Value::Kind::Date;
  }
}

/// The fix for those complaints of toml++ whose cause an editor does not show.
std::string help_for(std::string_view complaint) {
  const auto mentions = [&](std::string_view words) {
    return complaint.find(words) != std::string_view::npos;
  };
  if (mentions("utf-8")) return "save the file as UTF-8";
  if (mentions("'\\r'")) return "save the file with LF or CRLF line endings";
  return mentions("\\u00A0") ? "replace the no-break space by a plain one" : "";
}

}  // namespace

std::size_t token_end(std::string_view text, std::size_t start) {
  if (text[start] == '"' || text[start] == '\'') return string_end(text, start);
  return text[start] == '#' ? std::min(text.find('\n', start), text.size()) - 1 : start;
}

Value read_toml(const std::filesystem::path& path, std::string name) {
  return parse_toml(MappedFile(path).text(), std::move(name));
}

Value parse_toml(std::string_view text, std::string name) {
  if (text.size() > kMaxBytes) {
    raise(diagnostic(kTooLarge, text.size(), kMaxBytes).with_location(name));
  }
  const File file =
      std::make_shared<const SourceFile>(SourceFile{std::move(name), std::string(text)});
  check_nesting(file);
  try {
    Value root;
    std::size_t key_bytes = 0;
    convert(toml::parse(file->text), file, 0, root, key_bytes);
    return root;
  } catch (const toml::parse_error& error) {
    place_of(file, error.source())
        .fail(diagnostic(kInvalidToml, error.description()), help_for(error.description()));
  }
}

}  // namespace Mln::Toml
