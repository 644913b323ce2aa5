#pragma once

// The JSON files that come with a model, for a graph package to read while it is built.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <nlohmann/json.hpp>

#include <mln/error.hpp>
#include <syn/build.hpp>

namespace Syn::Build {

/// One JSON file of `[models.<graph>]`. Every error names the file, the key and the model.
///
/// A file that is absent has no keys. A key that is null counts as absent, as in Transformers.
class ModelSettings {
 public:
  using Json = nlohmann::json;

  static constexpr Mln::Error kAbsent{1030, "the model has no {}"};
  static constexpr Mln::Error kDamaged{1031, "the model's {} is damaged: {}"};
  static constexpr Mln::Error kInvalid{1032, "`{}` in the model's {} is {}, but must be {}"};
  static constexpr Mln::Error kUnsupported{1033, "`{}` in the model's {} is not supported"};

  /// The file `name`. Raises unless it is absent, or JSON of the type `top`.
  ModelSettings(std::string_view graph, std::string_view name,
                Json::value_t top = Json::value_t::object)
      : ModelSettings(graph, Mln::message("`{}`", name), file(graph, name), top) {}

  /// Likewise for `text`, such as a GGUF file's metadata, which errors call `title`.
  ModelSettings(std::string_view graph, std::string title, const std::optional<std::string>& text,
                Json::value_t top = Json::value_t::object)
      : graph_(graph), title_(std::move(title)) {
    if (!text) return;
    if (text->starts_with("version https://git-lfs")) {
      fail(Mln::diagnostic(kDamaged, title_, "it is a Git LFS pointer")
               .with_help("run `git lfs pull` in its folder"));
    }
    check_nesting(*text);
    try {
      contents_ = Json::parse(*text);
    } catch (const Json::exception& error) {
      // What it last read may be long, or end inside a character.
      const std::string_view report = error.what();
      damaged(report.substr(0, report.find("; last read")).substr(report.find(' ') + 1));
    }
    if (contents_.type() != top) damaged(Mln::message("it is no JSON {}", Json(top).type_name()));
  }

  /// Other settings, such as a nested object, whose errors blame this file.
  [[nodiscard]] ModelSettings with_contents(Json contents) const {
    ModelSettings other(graph_, title_, std::nullopt);
    other.contents_ = std::move(contents);
    return other;
  }

  [[nodiscard]] bool exists() const { return !contents_.is_null(); }
  [[nodiscard]] const Json& contents() const { return contents_; }

  /// Raises, with `help`, if the file is absent.
  void require(std::string help) const {
    if (!exists()) fail(Mln::diagnostic(kAbsent, title_).with_help(std::move(help)));
  }

  /// The value of `key`, or else null.
  [[nodiscard]] const Json& operator[](std::string_view key) const {
    const auto found = contents_.find(key);
    return found == contents_.end() ? null_ : *found;
  }

  [[nodiscard]] bool has(std::string_view key) const { return !(*this)[key].is_null(); }

  // Each of these gives `absent` for a key that is, and raises for a value of another kind.

  [[nodiscard]] bool flag(std::string_view key, bool absent) const {
    if (has(key) && !(*this)[key].is_boolean()) reject(key, "true or false");
    return has(key) ? (*this)[key].get<bool>() : absent;
  }

  [[nodiscard]] std::int64_t integer(std::string_view key, std::int64_t absent, std::int64_t least,
                                     std::int64_t most = INT32_MAX) const {
    const Json value = has(key) ? (*this)[key] : Json(absent);
    if (!value.is_number_integer() || value.get<double>() < static_cast<double>(least) ||
        value.get<double>() > static_cast<double>(most)) {
      reject(key, value, Mln::message("a whole number from {} to {}", least, most));
    }
    return value.get<std::int64_t>();
  }

  [[nodiscard]] double positive(std::string_view key, double absent) const {
    const Json value = has(key) ? (*this)[key] : Json(absent);
    if (!value.is_number() || value.get<double>() <= 0) reject(key, "a number above 0");
    return value.get<double>();
  }

  [[nodiscard]] std::string text(std::string_view key, std::string_view absent) const {
    if (has(key) && !(*this)[key].is_string()) reject(key, "a string");
    return has(key) ? (*this)[key].get<std::string>() : std::string(absent);
  }

  /// One of `choices`.
  std::string choice(std::string_view key, std::string_view absent,
                     std::initializer_list<std::string_view> choices) const {
    std::string chosen = text(key, absent);
    if (std::ranges::count(choices, chosen) != 0) return chosen;
    std::string list;
    for (const std::string_view& each : choices) {
      if (!list.empty()) list += &each + 1 == choices.end() ? " or " : ", ";
      list += Mln::message("\"{}\"", each);
    }
    reject(key, list);
  }

  /// `expected` completes "but must be".
  [[noreturn]] void reject(std::string_view key, std::string_view expected) const {
    reject(key, (*this)[key], expected);
  }

  /// For a value further down, whose `path` is only shown.
  [[noreturn]] void reject(std::string_view path, const Json& value,
                           std::string_view expected) const {
    constexpr std::size_t kLongest = 100;
    std::string shown = value.is_null() ? "absent" : value.dump(-1, ' ', /*ensure_ascii=*/true);
    if (shown.size() > kLongest) shown = shown.substr(0, kLongest) + "...";
    fail(Mln::diagnostic(kInvalid, path, title_, shown, expected));
  }

  /// For a setting that would change the answer.
  [[noreturn]] void refuse(std::string_view key) const {
    fail(Mln::diagnostic(kUnsupported, key, title_)
             .with_help("to do without it, build from a copy of the model that lacks it"));
  }

  /// Raises `failure` at the model's place in the manifest.
  [[noreturn]] void fail(const Mln::Diagnostic& failure) const {
    Mln::raise(failure.with_location(Mln::message("models.{}.source", graph_)));
  }

 private:
  static constexpr int kMaxDepth = 128;

  /// Copying and printing JSON recurse. The parser's own callback could count the depth, but makes
  /// a list of objects take quadratic time.
  void check_nesting(std::string_view text) const {
    int depth = 0;
    bool is_quoted = false;
    for (std::size_t i = 0; i < text.size(); ++i) {
      const char c = text[i];
      if (c == '\\') ++i;
      if (c == '"') is_quoted = !is_quoted;
      if (is_quoted) continue;
      if (c == ']' || c == '}') --depth;
      if ((c == '[' || c == '{') && ++depth > kMaxDepth) {
        damaged(Mln::message("it is nested more than {} deep", kMaxDepth));
      }
    }
  }

  [[noreturn]] void damaged(std::string_view reason) const {
    fail(Mln::diagnostic(kDamaged, title_, reason));
  }

  std::string graph_;
  std::string title_;
  Json contents_;
  Json null_;
};

}  // namespace Syn::Build
