#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <nlohmann/json.hpp>

#include <mln/error.hpp>
#include <syn/build.hpp>

namespace Llama {

using Json = nlohmann::json;

inline constexpr Mln::Error kDamagedFile{"llama", 4240, "the model's `{}` is damaged: {}"};
inline constexpr Mln::Error kBadSetting{"llama", 4241, "`{}` in the model's `{}` must be {}"};
inline constexpr Mln::Error kUnsupportedSetting{
    "llama", 4242, "`{}` in the model's `{}` changes the answer, and is not supported"};

/// One JSON file of the model. One that is absent has no keys.
class SettingsFile {
 public:
  SettingsFile(std::string_view graph, std::string_view name) : graph_(graph), name_(name) {
    const std::optional<std::string> text = Syn::Build::file(graph, name);
    if (!text) return;
    try {
      contents_ = Json::parse(*text);
    } catch (const Json::exception& error) {
      const std::string_view reason = error.what();
      fail(Mln::diagnostic(kDamagedFile, name, reason.substr(reason.find("] ") + 2)));
    }
    if (!exists()) fail(Mln::diagnostic(kDamagedFile, name, "it is not a JSON object"));
  }

  [[nodiscard]] bool exists() const { return contents_.is_object(); }

  /// Null for a key that is absent or null, which Transformers treats alike.
  [[nodiscard]] const Json* find(const char* key) const {
    const auto found = contents_.find(key);
    return found == contents_.end() || found->is_null() ? nullptr : &*found;
  }

  [[nodiscard]] std::uint32_t count(const char* key, std::uint32_t absent) const {
    const Json* value = find(key);
    if (value != nullptr && !is_count(*value)) reject(key, "a whole number, 0 or more");
    return value != nullptr ? value->get<std::uint32_t>() : absent;
  }

  /// A factor, which does nothing at 1.
  [[nodiscard]] double factor(const char* key) const {
    const Json* value = find(key);
    if (value == nullptr) return 1;
    if (!value->is_number() || value->get<double>() < 0) reject(key, "a number, 0 or more");
    return value->get<double>();
  }

  [[nodiscard]] static bool is_count(const Json& value) {
    return value.is_number_unsigned() && value.get<std::uint64_t>() <= INT32_MAX;
  }

  [[noreturn]] void reject(const char* key, std::string_view expected) const {
    fail(Mln::diagnostic(kBadSetting, key, name_, expected));
  }

  [[noreturn]] void refuse(const char* key) const {
    fail(Mln::diagnostic(kUnsupportedSetting, key, name_)
             .with_help("to do without it, build from a copy of the model that lacks this key"));
  }

 private:
  [[noreturn]] void fail(const Mln::Diagnostic& failure) const {
    Mln::raise(failure.with_location(Mln::message("models.{}.source", graph_)));
  }

  std::string_view graph_;
  std::string_view name_;
  Json contents_;
};

}  // namespace Llama
