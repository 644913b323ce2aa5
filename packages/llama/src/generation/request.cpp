#include "request.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>

#include <nlohmann/json.hpp>

#include <mln/error.hpp>

namespace Llama {
namespace {

using Json = nlohmann::json;

constexpr Mln::Error kBadSyntax{"llama", 4200, "the request is not valid JSON: {}"};
constexpr Mln::Error kUnknownKey{"llama", 4201, "the request has the unknown key `{}`"};
constexpr Mln::Error kWrongType{"llama", 4202, "`{}` must be {}"};
constexpr Mln::Error kUnclearRequest{
    "llama", 4203, "a request needs exactly one of `prompt`, `messages`, `turn` and `reset`"};

constexpr std::string_view kRequestKeys[] = {
    "prompt", "messages", "turn", "reset", "max_tokens", "temperature",
    "top_k",  "top_p",    "seed", "stop",  "ignore_eos", "speculate"};
constexpr std::string_view kTurnHelp = R"(to say such text to the model, send {"turn": "..."})";

/// Finds what is wrong with a JSON text. Without exceptions, the parser tells only a handler.
class SyntaxCheck final : public Json::json_sax_t {
 public:
  /// Empty if `text` is valid. Raises if it is nested too deep to tell.
  static std::string fault_of(std::string_view text) {
    SyntaxCheck check;
    Json::sax_parse(text.data(), text.data() + text.size(), &check);
    return check.fault_;
  }

  bool null() override { return true; }
  bool boolean(bool) override { return true; }
  bool number_integer(std::int64_t) override { return true; }
  bool number_unsigned(std::uint64_t) override { return true; }
  bool number_float(double, const std::string&) override { return true; }
  bool string(std::string&) override { return true; }
  bool binary(Json::binary_t&) override { return true; }
  bool key(std::string&) override { return true; }
  bool start_object(std::size_t) override { return nest(1); }
  bool end_object() override { return nest(-1); }
  bool start_array(std::size_t) override { return nest(1); }
  bool end_array() override { return nest(-1); }

  bool parse_error(std::size_t, const std::string&, const Json::exception& error) override {
    // What it last read may be long, or end inside a character.
    const std::string_view report = error.what();
    const std::size_t start = report.find("] ") + 2;
    fault_ = report.substr(start, report.find("; last read") - start);
    return false;
  }

 private:
  bool nest(int change) {
    constexpr int kMaxDepth = 128;
    depth_ += change;
    if (depth_ > kMaxDepth) {
      Mln::raise(
          Mln::diagnostic(kBadSyntax, Mln::message("it is nested more than {} deep", kMaxDepth))
              .with_help(std::string(kTurnHelp)));
    }
    return true;
  }

  std::string fault_;
  int depth_ = 0;
};

bool is_request_key(std::string_view word) {
  return std::find(std::begin(kRequestKeys), std::end(kRequestKeys), word) !=
         std::end(kRequestKeys);
}

/// `text` follows a `{`. The key may have any quotes or none, as shells and editors leave it.
bool opens_with_request_key(std::string_view text) {
  const std::size_t colon = text.find_first_of(":}");
  if (colon == std::string_view::npos || text[colon] != ':') return false;
  std::string word;
  for (const char c : text.substr(0, colon)) {
    if ((c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_') word += c;
  }
  return is_request_key(word);
}

[[noreturn]] void refuse_key(std::string_view key) {
  std::string known;
  for (const std::string_view name : kRequestKeys) known += Mln::message("`{}`, ", name);
  known.resize(known.size() - 2);
  Mln::raise(Mln::diagnostic(kUnknownKey, key)
                 .with_help(Mln::message("the keys are {}; {}", known, kTurnHelp)));
}

const std::string& read_text(std::string_view key, const Json& value) {
  if (!value.is_string()) Mln::raise(kWrongType, key, "a string");
  return value.get_ref<const std::string&>();
}

double read_number(std::string_view key, const Json& value) {
  if (!value.is_number()) Mln::raise(kWrongType, key, "a number");
  return value.get<double>();
}

bool read_flag(std::string_view key, const Json& value) {
  if (!value.is_boolean()) Mln::raise(kWrongType, key, "true or false");
  return value.get<bool>();
}

/// Some JSON writers spell 64 as `64.0`.
std::uint64_t read_count(std::string_view key, const Json& value) {
  if (value.is_number_unsigned()) return value.get<std::uint64_t>();
  const double number = value.is_number() ? value.get<double>() : -1;
  if (number < 0 || number >= 0x1p53 || number != std::floor(number)) {
    Mln::raise(kWrongType, key, "a whole number from 0 to 2^64 - 1");
  }
  return static_cast<std::uint64_t>(number);
}

std::vector<std::string> read_stops(const Json& value) {
  if (value.is_string()) return {read_text("stop", value)};
  if (!value.is_array()) Mln::raise(kWrongType, "stop", "a string or a list of strings");
  std::vector<std::string> stops;
  for (const Json& stop : value.get_ref<const Json::array_t&>()) {
    stops.push_back(read_text(Mln::message("stop[{}]", stops.size()), stop));
  }
  return stops;
}

Message read_message(const std::string& path, const Json& value) {
  constexpr std::string_view kShape = "an object with a `role` and a `content`";
  if (!value.is_object()) Mln::raise(kWrongType, path, kShape);
  const auto& fields = value.get_ref<const Json::object_t&>();
  Message message;
  for (const auto& [key, field] : fields) {
    const std::string field_path = path + "." + key;
    if (key != "role" && key != "content") {
      Mln::raise(Mln::diagnostic(kUnknownKey, field_path)
                     .with_help(Mln::message("a message is {}", kShape)));
    }
    (key == "role" ? message.role : message.content) = read_text(field_path, field);
  }
  if (fields.size() != 2) Mln::raise(kWrongType, path, kShape);
  return message;
}

std::vector<Message> read_messages(const Json& value) {
  if (!value.is_array()) Mln::raise(kWrongType, "messages", "a list");
  std::vector<Message> messages;
  for (const Json& element : value.get_ref<const Json::array_t&>()) {
    messages.push_back(read_message(Mln::message("messages[{}]", messages.size()), element));
  }
  return messages;
}

/// Returns whether `key` is an option.
bool read_option(std::string_view key, const Json& value, Options& options) {
  if (key == "max_tokens") {
    options.max_tokens = read_count(key, value);
  } else if (key == "temperature") {
    options.temperature = read_number(key, value);
  } else if (key == "top_k") {
    options.top_k = read_count(key, value);
  } else if (key == "top_p") {
    options.top_p = read_number(key, value);
  } else if (key == "seed") {
    options.seed = read_count(key, value);
  } else if (key == "stop") {
    options.stop = read_stops(value);
  } else if (key == "ignore_eos") {
    options.ignore_eos = read_flag(key, value);
  } else if (key == "speculate") {
    options.speculate = read_flag(key, value);
  } else {
    return false;
  }
  return true;
}

Request read_request(const Json::object_t& fields) {
  Request request;
  int subjects = 0;
  for (const auto& [key, value] : fields) {
    if (!is_request_key(key)) refuse_key(key);
    if (value.is_null() || read_option(key, value, request.options)) continue;
    if (key == "reset") {
      if (!read_flag(key, value)) continue;
      if (fields.size() > 1) Mln::raise(kWrongType, key, "the only key of its request");
      request.kind = Request::Kind::Reset;
    } else if (key == "messages") {
      request.kind = Request::Kind::Messages;
      request.messages = read_messages(value);
    } else {
      request.kind = key == "turn" ? Request::Kind::Turn : Request::Kind::Prompt;
      request.text = read_text(key, value);
    }
    ++subjects;
  }
  if (subjects != 1) Mln::raise(kUnclearRequest);
  return request;
}

}  // namespace

Request parse_request(std::string_view input) {
  const std::size_t start = input.find_first_not_of(" \t\r\n");
  if (start != std::string_view::npos && input[start] == '{') {
    const std::string fault = SyntaxCheck::fault_of(input);
    if (fault.empty()) {
      const Json json = Json::parse(input.data(), input.data() + input.size());
      return read_request(json.get_ref<const Json::object_t&>());
    }
    if (opens_with_request_key(input.substr(start + 1))) {
      Mln::raise(Mln::diagnostic(kBadSyntax, fault).with_help(std::string(kTurnHelp)));
    }
  }
  return {Request::Kind::Turn, std::string(input), {}, {}};
}

}  // namespace Llama
