#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace Bench {

/// A chat request for greedy tokens that runs on past any stop token.
struct Request {
  std::string json;  ///< The whole request, as the chat package takes it.
  std::string prompt;
  int max_tokens = 0;
};

/// One side of the chat benchmark, with its model loaded. Failures are exceptions.
class Engine {
 public:
  using OnChunk = std::function<void(std::string_view)>;
  using OnLogits = std::function<void(std::span<const float>)>;

  virtual ~Engine() = default;

  [[nodiscard]] virtual std::string description() const = 0;
  /// How many tokens the KV cache has room for.
  [[nodiscard]] virtual std::uint32_t context() const = 0;
  /// The length of `text` in tokens, if the engine lets its host see that.
  [[nodiscard]] virtual std::optional<std::size_t> count_tokens(std::string_view text) const = 0;

  /// Tokenizes, generates and passes on the text as it comes. Cache entries are kept for the
  /// tokens that the prompt shares with the start of the previous request.
  virtual void generate(const Request& request, const OnChunk& on_chunk) = 0;
  /// Passes on the logits after each of `tokens`, starting from an empty cache.
  virtual void score(std::span<const std::int32_t> tokens, const OnLogits& on_logits) = 0;
};

/// Each side defines this, and reads the driver's command line after the program's name.
[[nodiscard]] std::unique_ptr<Engine> open_engine(std::span<char* const> arguments);

}  // namespace Bench
