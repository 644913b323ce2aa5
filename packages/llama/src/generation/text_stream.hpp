#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

namespace Llama {

/// Turns the bytes of tokens into chunks of valid UTF-8, up to the first stop string.
///
/// Bytes that are not UTF-8 become U+FFFD, as in Hugging Face's `decode`. What may yet become a
/// character or a stop string is held back.
class TextStream {
 public:
  /// `stops` must outlive this.
  explicit TextStream(std::span<const std::string> stops) : stops_(stops) {}

  /// Returns the text that is now certain, which is valid until the next call.
  [[nodiscard]] std::string_view push(std::string_view bytes);
  /// Returns what was held back.
  [[nodiscard]] std::string_view finish();

  [[nodiscard]] bool stopped() const { return stopped_; }
  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  std::string_view release(bool is_last);

  std::span<const std::string> stops_;
  std::string undecoded_;
  std::string text_;
  std::size_t released_ = 0;
  bool stopped_ = false;
};

}  // namespace Llama
