#pragma once

// For an entrypoint that takes plain text, or a JSON object of texts.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <nlohmann/json.hpp>

#include <mln/error.hpp>

namespace Mln::Sdk {

/// A key that a request may have, and what the request gave for it.
struct TextField {
  std::string_view key;
  bool is_list = false;  ///< Whether it takes a list of strings, and not one.
  bool is_given = false;
  std::vector<std::string> texts{};
};

namespace Detail {

inline constexpr Error kBadJson{1042, "the request is not valid JSON: {}"};
inline constexpr Error kBadRequest{1043, "the request {}"};

/// The JSON parser's handler. Wasm has no exceptions, and only a handler learns what is wrong.
struct RequestReader {
  using Json = nlohmann::json;

  bool key(std::string& name) {
    if (depth != 1) return true;
    const auto found = std::ranges::find_if(
        fields, [&](const TextField* candidate) { return candidate->key == name; });
    field = found == fields.end() ? nullptr : *found;
    if (!fault.empty()) return true;
    if (field == nullptr) {
      fault = message("has the unknown key `{}`", name);
    } else if (std::exchange(field->is_given, true)) {
      fault = message("has `{}` twice", name);
    }
    return true;
  }

  bool string(std::string& text) {
    if (!fault.empty() || depth != (field->is_list ? 2 : 1)) return wrong_type();
    field->texts.push_back(std::move(text));
    return true;
  }

  bool start_object(std::size_t /*size*/) { return enter() == 0 || wrong_type(); }
  bool start_array(std::size_t /*size*/) {
    return (enter() == 1 && fault.empty() && field->is_list) || wrong_type();
  }
  bool end_object() { return --depth >= 0; }
  bool end_array() { return --depth >= 0; }
  bool null() { return wrong_type(); }
  bool boolean(bool /*value*/) { return wrong_type(); }
  bool number_integer(std::int64_t /*value*/) { return wrong_type(); }
  bool number_unsigned(std::uint64_t /*value*/) { return wrong_type(); }
  bool number_float(double /*value*/, const std::string& /*text*/) { return wrong_type(); }
  bool binary(Json::binary_t& /*value*/) { return wrong_type(); }

  bool parse_error(std::size_t /*offset*/, const std::string& /*token*/,
                   const Json::exception& error) {
    // What it last read may be long, or end inside a character.
    const std::string_view report = error.what();
    syntax_fault = report.substr(0, report.find("; last read")).substr(report.find(' ') + 1);
    return false;
  }

  /// Returns the depth before.
  int enter() {
    constexpr int kMaxDepth = 128;
    if (depth == kMaxDepth) raise(kBadJson, message("it is nested more than {} deep", kMaxDepth));
    return depth++;
  }

  /// It reads on, because the input is plain text if it turns out not to be JSON.
  bool wrong_type() {
    if (fault.empty()) {
      fault = message("needs {} for `{}`", field->is_list ? "a list of strings" : "a string",
                      field->key);
    }
    return true;
  }

  std::initializer_list<TextField*> fields;
  TextField* field = nullptr;
  int depth = 0;
  std::string fault{};
  std::string syntax_fault{};
};

}  // namespace Detail

/// Fills in `fields` and returns true if `input` is a JSON object. Returns false for plain text.
///
/// Raises E1043, with `help`, for any other key or type. Raises E1042 for bad JSON that opens with
/// one of the keys, in any quotes or none, as shells and editors leave it.
inline bool read_request(std::string_view input, std::initializer_list<TextField*> fields,
                         const std::string& help) {
  const std::size_t start = input.find_first_not_of(" \t\r\n");
  if (start == std::string_view::npos || input[start] != '{') return false;
  Detail::RequestReader reader{fields};
  if (nlohmann::json::sax_parse(input.data(), input.data() + input.size(), &reader)) {
    if (reader.fault.empty()) return true;
    raise(diagnostic(Detail::kBadRequest, reader.fault).with_help(help));
  }
  for (TextField* field : fields) *field = {field->key, field->is_list};
  const std::size_t colon = input.find(':');
  if (colon == std::string_view::npos) return false;
  std::string word(input.substr(start + 1, colon - start - 1));
  std::erase_if(word, [](char c) { return (c < 'a' || c > 'z') && c != '_' && c != '}'; });
  for (const TextField* field : fields) {
    if (field->key == word)
      raise(diagnostic(Detail::kBadJson, reader.syntax_fault).with_help(help));
  }
  return false;
}

}  // namespace Mln::Sdk
