#include "text_stream.hpp"

#include <algorithm>
#include <utility>

namespace Llama {
namespace {

constexpr std::string_view kReplacement = "\uFFFD";

struct Sequence {
  enum class Kind { Character, Invalid, Unfinished };

  Kind kind;
  std::size_t size;
};

/// Reads one character, or the longest start of one: Unicode's "maximal subpart".
Sequence first_sequence(std::string_view bytes) {
  const auto lead = static_cast<unsigned char>(bytes[0]);
  if (lead < 0x80) return {Sequence::Kind::Character, 1};
  if (lead < 0xC2 || lead > 0xF4) return {Sequence::Kind::Invalid, 1};
  const std::size_t size = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
  // The second byte rules out overlong forms, surrogates and numbers past U+10FFFF.
  int lowest = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
  int highest = lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
  for (std::size_t i = 1; i < size; ++i) {
    if (i == bytes.size()) return {Sequence::Kind::Unfinished, i};
    const auto byte = static_cast<unsigned char>(bytes[i]);
    if (byte < lowest || byte > highest) return {Sequence::Kind::Invalid, i};
    lowest = 0x80;
    highest = 0xBF;
  }
  return {Sequence::Kind::Character, size};
}

}  // namespace

std::string_view TextStream::push(std::string_view bytes) {
  undecoded_ += bytes;
  std::string_view rest = undecoded_;
  while (!rest.empty()) {
    const Sequence sequence = first_sequence(rest);
    if (sequence.kind == Sequence::Kind::Unfinished) break;
    text_ +=
        sequence.kind == Sequence::Kind::Invalid ? kReplacement : rest.substr(0, sequence.size);
    rest.remove_prefix(sequence.size);
  }
  undecoded_.erase(0, undecoded_.size() - rest.size());
  return release(false);
}

std::string_view TextStream::finish() {
  if (stopped_) return {};
  if (!undecoded_.empty()) text_ += kReplacement;
  undecoded_.clear();
  return release(true);
}

std::string_view TextStream::release(bool is_last) {
  std::size_t certain = text_.size();
  for (std::size_t start = released_; start < text_.size() && !stopped_; ++start) {
    const std::string_view rest = std::string_view(text_).substr(start);
    for (const std::string& stop : stops_) {
      stopped_ = stopped_ || rest.starts_with(stop);
      if (!is_last && stop.starts_with(rest)) certain = std::min(certain, start);
    }
    if (stopped_) text_.resize(certain = start);
  }
  const std::size_t first = std::exchange(released_, certain);
  return std::string_view(text_).substr(first, certain - first);
}

}  // namespace Llama
