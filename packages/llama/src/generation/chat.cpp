#include <llama/chat.hpp>

#include <llama/generation.hpp>
#include <mln/error.hpp>

#include "buffers.hpp"
#include "request.hpp"

namespace Llama {
namespace {

constexpr Mln::Error kInputTooLarge{"llama", 4205, "the input has {} bytes, but the limit is {}"};
constexpr Mln::Error kAnswerCut{"llama", 4213, "the answer is cut short: the context is full"};

/// Far more than any context holds, and little enough to refuse within seconds.
constexpr std::size_t kMaxInputBytes = 8 << 20;

}  // namespace

Mln::Buffer Chat::forward(Mln::Runtime::Session& session, Mln::Buffer input) {
  if (input.size() > kMaxInputBytes) Mln::raise(kInputTooLarge, input.size(), kMaxInputBytes);
  const Request request = parse_request(text_of(input));
  const OnText emit = [&session](std::string_view text) { session.emit(Mln::Buffer(text)); };

  Answer answer;
  switch (request.kind) {
    case Request::Kind::Turn:
      answer = converse(session, request.text, request.options, emit);
      break;
    case Request::Kind::Prompt:
      answer = complete(session, request.text, request.options, emit);
      break;
    case Request::Kind::Messages:
      answer = reply(session, request.messages, request.options, emit);
      break;
    case Request::Kind::Reset:
      reset(session);
      break;
  }
  if (answer.finish == Finish::ContextFull) Mln::warn(kAnswerCut);
  return {};
}

}  // namespace Llama
