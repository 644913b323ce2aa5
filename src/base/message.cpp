#include <mln/message.hpp>

#include <array>
#include <charconv>

namespace Mln::Detail {

std::string number_text(double value) {
  std::array<char, 32> digits{};
  return {digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr};
}

std::string shape_text(std::span<const std::int64_t> shape) {
  std::string text = "[";
  for (const std::int64_t extent : shape) {
    if (text.size() > 1) text += ", ";
    text += extent == -1 ? "?" : std::to_string(extent);
  }
  return text + "]";
}

std::string substitute(std::string_view pattern, std::initializer_list<std::string> arguments) {
  std::string text;
  const std::string* next = arguments.begin();
  for (std::size_t i = 0; i < pattern.size(); ++i) {
    const std::string_view pair = pattern.substr(i, 2);
    if (pair == "{}" && next != arguments.end()) {
      text += *next++;
      ++i;
      continue;
    }
    text += pattern[i];
    if (pair == "{{" || pair == "}}") ++i;
  }
  return text;
}

}  // namespace Mln::Detail
