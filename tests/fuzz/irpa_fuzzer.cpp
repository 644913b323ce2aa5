// An input is an IRPA file.

#include "fuzz/checkpoint_checks.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  if (!Fuzz::text_of({data, size}).starts_with("IRPA")) return Fuzz::kForeign;
  Fuzz::check_checkpoint({data, size});
  return 0;
}
