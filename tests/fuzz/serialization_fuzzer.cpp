// An input is a byte of `Serialized`, and then a value, an artifact's test cases or a `.npy` file.

#include <algorithm>

#include <mln/sdk/native/serialization.hpp>

#include "base/checked.hpp"
#include "base/npy.hpp"
#include "cases/encoding.hpp"
#include "fuzz/harness.hpp"
#include "fuzz/samples.hpp"

namespace Fuzz {
namespace {

void check_value(std::span<const std::byte> bytes) {
  using namespace Mln::Sdk::Native;
  const auto value = accepted([&] { return deserialize<SampleValue>(bytes); }, {3810, 3811});
  require(!value || std::ranges::equal(serialize(*value), bytes), "a value has one encoding");
}

void check_cases(Bytes bytes) {
  using namespace Mln::Cases;
  const auto cases = accepted([&] { return decode_cases(bytes); }, {3603, 3604});
  if (!cases) return;
  const auto encoded = encode_cases(*cases);
  require(encode_cases(decode_cases(encoded)) == encoded, "written cases read back the same");
  for (const TestCase& test : *cases) {
    static_cast<void>(judge(test, {.output = test.input, .dtype = test.expectation.dtype}));
    Expectation exact = test.expectation;
    exact.absolute_tolerance = exact.relative_tolerance = 0;
    require(difference(exact.bytes, exact).empty(), "an output does not differ from itself");
  }
}

void check_array(std::string_view bytes) {
  const auto array = accepted([&] { return Mln::parse_npy(bytes, "x"); }, {3160});
  if (!array || !array->dtype) return;
  require(Mln::byte_size(array->shape, *array->dtype) == array->elements.size(),
          "an array fits its elements");
  const Mln::NpyArray again =
      Mln::parse_npy(Mln::npy_header(*array->dtype, array->shape) + array->elements, "x");
  require(again.elements == array->elements && again.shape == array->shape &&
              again.dtype == array->dtype,
          "a written array reads back the same");
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  if (size == 0) return kForeign;
  const Bytes bytes(data + 1, size - 1);
  switch (Serialized{data[0]}) {
    case Serialized::Value:
      check_value(std::as_bytes(bytes));
      return 0;
    case Serialized::Cases:
      check_cases(bytes);
      return 0;
    case Serialized::Array:
      check_array(text_of(bytes));
      return 0;
  }
  return kForeign;
}

}  // namespace Fuzz
