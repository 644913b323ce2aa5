#pragma once

// Text generation, for an orchestration facet that extends `llama:generation`.
//
// These functions keep their data in the Session's states named `llama/...`, and run the model only
// on the part of a prompt that differs from the last prompt and its answer. They raise for an
// option out of range, and for a prompt that is empty or longer than the context.

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <mln/runtime/runtime.hpp>

namespace Llama {

struct Message {
  std::string role;     ///< `system`, `user` or `assistant`.
  std::string content;  ///< Always plain text, even where it spells a special token.
};

/// What is left unset follows the model's `generation_config.json`.
struct Options {
  std::optional<std::uint64_t> max_tokens;
  std::optional<double> temperature;   ///< 0 takes the likeliest token.
  std::optional<std::uint64_t> top_k;  ///< 0 keeps every token.
  std::optional<double> top_p;
  /// With a seed, the answer does not depend on what the Session did before.
  std::optional<std::uint64_t> seed;
  std::vector<std::string> stop;  ///< The answer ends before the first of these.
  bool ignore_eos = false;        ///< Go on past the model's stop tokens.
};

enum class Finish { StopToken, StopString, MaxTokens, ContextFull };

struct Answer {
  std::string text;
  Finish finish = Finish::MaxTokens;
};

/// Gets each new part of an answer, which is valid UTF-8 and never empty.
using OnText = std::function<void(std::string_view)>;

/// Continues `prompt` with no chat format. Special tokens in it count as such.
Answer complete(Mln::Runtime::Session& session, std::string_view prompt,
                const Options& options = {}, const OnText& on_text = {});

/// Answers `messages`, put into the model's chat template. Raises if it has none.
Answer reply(Mln::Runtime::Session& session, std::span<const Message> messages,
             const Options& options = {}, const OnText& on_text = {});

/// Answers `turn` in the Session's conversation, whose oldest turns go when the context is full.
/// The conversation changes only if this returns.
Answer converse(Mln::Runtime::Session& session, std::string_view turn, const Options& options = {},
                const OnText& on_text = {});

/// Forgets the conversation and the cached prompt.
void reset(Mln::Runtime::Session& session);

}  // namespace Llama
