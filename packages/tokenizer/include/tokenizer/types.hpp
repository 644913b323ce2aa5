#pragma once

#include <cstdint>
#include <span>

namespace Tokenizers {

using TokenId = std::int32_t;

/// The bytes of a text from `begin` up to, but not including, `end`.
struct ByteRange {
  std::uint32_t begin = 0;
  std::uint32_t end = 0;
};

struct EncodeOptions {
  /// Whether to add the post-processor's tokens, such as BOS. Turn it off for a text that a chat
  /// template wrote, which has its own.
  bool add_special_tokens = true;

  /// The user's own words, in any order. A special token that overlaps one of these ranges, even
  /// by one byte, is tokenized as ordinary text. The ranges do not split the text.
  std::span<const ByteRange> user_text = {};
};

struct DecodeOptions {
  bool skip_special_tokens = false;
};

}  // namespace Tokenizers
