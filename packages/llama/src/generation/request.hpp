#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <llama/generation.hpp>

namespace Llama {

struct Request {
  enum class Kind { Turn, Prompt, Messages, Reset };

  Kind kind = Kind::Turn;
  std::string text;  ///< Of a turn or a prompt.
  std::vector<Message> messages;
  Options options;
};

/// A JSON object is a request, and so is text that opens with `{`, a request's key and a colon: a
/// slip in a request must not reach the model as the user's words. Any other text is a turn.
///
/// `input` is UTF-8. Raises for a request's bad syntax, unknown key or wrong type.
[[nodiscard]] Request parse_request(std::string_view input);

}  // namespace Llama
