#include <llama/chat.hpp>

#include <llama/generation.hpp>
#include <mln/sdk/text.hpp>

#include "request.hpp"

namespace Llama {
namespace {

/// Far more than any context holds, and little enough to refuse within seconds.
constexpr std::size_t kMaxInputBytes = 8 << 20;

}  // namespace

Mln::Buffer Chat::forward(Mln::Runtime::Session& session, Mln::Buffer input) {
  const Request request = parse_request(Mln::Sdk::read_text(input, kMaxInputBytes));
  const OnText emit = [&session](std::string_view text) { session.emit(Mln::Buffer(text)); };

  switch (request.kind) {
    case Request::Kind::Turn:
      converse(session, request.text, request.options, emit);
      break;
    case Request::Kind::Prompt:
      complete(session, request.text, request.options, emit);
      break;
    case Request::Kind::Messages:
      reply(session, request.messages, request.options, emit);
      break;
    case Request::Kind::Reset:
      reset(session);
      break;
  }
  return {};
}

}  // namespace Llama
