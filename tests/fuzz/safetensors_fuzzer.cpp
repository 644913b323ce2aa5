// An input is a safetensors file, or its header and then its data as the tail.

#include <algorithm>
#include <cstring>
#include <vector>

#include "fuzz/checkpoint_checks.hpp"

namespace Fuzz {

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view input = text_of({data, size});
  if (input.starts_with("GGUF") || input.starts_with("IRPA")) return kForeign;
  if (!input.starts_with('{')) {
    check_checkpoint({data, size});
    return 0;
  }
  const auto [header, tail] = json_and_tail(input);
  const std::uint64_t length = header.size();
  std::vector<std::uint8_t> file(sizeof length + header.size() + tail.size());
  std::memcpy(file.data(), &length, sizeof length);
  std::ranges::copy(tail, std::ranges::copy(header, file.begin() + sizeof length).out);
  check_checkpoint(file);
  return 0;
}

}  // namespace Fuzz
