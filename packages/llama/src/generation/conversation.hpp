#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <llama/generation.hpp>
#include <mln/runtime/runtime.hpp>

namespace Llama {

/// The Session's stored conversation: exchanges of a user's message and the assistant's answer.
class Conversation {
 public:
  Conversation(Mln::Runtime::Session& session, std::uint32_t context);

  [[nodiscard]] std::vector<Message> load() const;

  /// Replaces it, all at once, with as many of the newest exchanges as its state has room for.
  void store(std::span<const Message> messages);

 private:
  /// A 32-bit count of messages, and for each a 32-bit size and its content.
  Mln::Runtime::Session::State state_;
};

}  // namespace Llama
