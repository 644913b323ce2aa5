// An input is a chat template.

#include "fuzz/harness.hpp"
#include "template/unity.hpp"

namespace Fuzz {

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view source = text_of({data, size});
  const std::pair<std::string, std::string> tokens[] = {{"bos_token", "<s>"}, {"eos_token", "é"}};
  const auto format = accepted([&] { return Llama::ChatFormat(source, tokens); });
  if (!format) return 0;

  const Llama::Message messages[] = {{"system", " Où?\n"}, {"user", ""}, {"assistant", "a,b"}};
  const auto prompt = accepted([&] { return format->apply(messages); });
  if (!prompt) return 0;
  for (const auto [begin, end] : prompt->contents) {
    require(begin < end && end <= prompt->text.size(), "the messages lie inside the prompt");
  }
  return 0;
}

}  // namespace Fuzz
