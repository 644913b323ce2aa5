#include "cases/encoding.hpp"

#include <string>
#include <tuple>
#include <utility>

#include <mln/error.hpp>
#include <mln/sdk/native/serialization.hpp>

namespace Mln::Cases {
namespace {

using Expects = TestCase::Expects;
using Flag = std::uint8_t;

constexpr Error kDamagedCases{3603, "the artifact's test cases are damaged"};
constexpr Error kNewerCases{3604, "the test cases have version {}, and this `mln` reads {}"};

constexpr std::uint32_t kCasesVersion = 1;

/// The fields of a TestCase in order, with a flag for whether it has `tensors`.
using Call = std::tuple<std::string, std::string, std::string, Flag, std::vector<std::string>,
                        std::uint64_t>;
/// What it `expects`, then the fields of an Expectation in order, with a dtype's name or nothing.
using Expected = std::tuple<Flag, std::string, std::string, double, double, Flag>;
using Stored = std::pair<Call, Expected>;

Stored stored_form(const TestCase& test) {
  const Expectation& expected = test.expectation;
  return {{test.title, test.entry, test.input, test.tensors.has_value(),
           test.tensors.value_or(std::vector<std::string>()), test.result},
          {static_cast<Flag>(test.expects), expected.bytes,
           std::string(expected.dtype ? dtype_name(*expected.dtype) : ""),
           expected.absolute_tolerance, expected.relative_tolerance, expected.is_start}};
}

TestCase restored(Stored& stored) {
  auto& [title, entry, input, has_tensors, tensors, result] = stored.first;
  auto& [expects, bytes, type_name, absolute, relative, is_start] = stored.second;
  const std::optional<DType> dtype = parse_dtype(type_name);
  // The comparison reads whole elements, and checks none of this again.
  const bool has_elements =
      dtype && bit_width(*dtype) % 8 == 0 && bytes.size() % (bit_width(*dtype) / 8) == 0;
  if (expects > static_cast<Flag>(Expects::Failure) || (!type_name.empty() && !has_elements)) {
    raise(kDamagedCases);
  }
  return {.title = std::move(title),
          .entry = std::move(entry),
          .input = std::move(input),
          .tensors = has_tensors != 0 ? std::optional(std::move(tensors)) : std::nullopt,
          .result = result,
          .expects = static_cast<Expects>(expects),
          .expectation = {std::move(bytes), dtype, absolute, relative, is_start != 0}};
}

}  // namespace

std::vector<std::uint8_t> encode_cases(const std::vector<TestCase>& cases) {
  std::vector<Stored> stored;
  stored.reserve(cases.size());
  for (const TestCase& test : cases) stored.push_back(stored_form(test));
  Sdk::Native::Return<void>::Writer writer;
  writer.write(kCasesVersion);
  writer.write(stored);
  const auto* first = reinterpret_cast<const std::uint8_t*>(writer.bytes().data());
  return {first, first + writer.size()};
}

std::vector<TestCase> decode_cases(std::span<const std::uint8_t> bytes) try {
  Sdk::Native::Argument<void>::Reader reader(std::as_bytes(bytes));
  if (const auto version = reader.read<std::uint32_t>(); version > kCasesVersion) {
    raise(diagnostic(kNewerCases, version, kCasesVersion).with_help("upgrade the Runtime"));
  }
  std::vector<TestCase> cases;
  for (Stored& stored : reader.read<std::vector<Stored>>()) cases.push_back(restored(stored));
  reader.expect_end();
  return cases;
} catch (const Diagnostic& failure) {
  if (failure.number() == kNewerCases.code) throw;
  raise(diagnostic(kDamagedCases).with_help("build the artifact again"));
}

}  // namespace Mln::Cases
