// The comparison is tested through `synps test` and `mln test`.

#include "cases/encoding.hpp"

#include "support/diagnostics.hpp"

namespace Mln::Cases {
namespace {

using Testing::Raises;

std::vector<TestCase> two_cases() {
  return {{.title = "a", .input = "in", .expects = TestCase::Expects::Part, .expectation = {"x"}},
          {.title = "b",
           .entry = "net",
           .tensors = {{"first", ""}},
           .result = 3,
           .expectation = {"12345678", DType::Int32, 0.5, 0.25, true}}};
}

TEST(PackedCases, ComeBackAsTheyWere) {
  const std::vector<TestCase> cases = decode_cases(encode_cases(two_cases()));
  ASSERT_EQ(cases.size(), 2U);
  EXPECT_THAT(cases[0],
              ::testing::FieldsAre("a", "", "in", std::nullopt, 0, TestCase::Expects::Part,
                                   ::testing::FieldsAre("x", std::nullopt, 0, 0, false)));
  EXPECT_THAT(cases[1], ::testing::FieldsAre(
                            "b", "net", "", two_cases()[1].tensors, 3, TestCase::Expects::Output,
                            ::testing::FieldsAre("12345678", DType::Int32, 0.5, 0.25, true)));
}

TEST(PackedCases, SayToUpgradeIfTheyAreNewer) {
  std::vector<std::uint8_t> bytes = encode_cases(two_cases());
  bytes[0] = 2;
  EXPECT_THAT([&] { return decode_cases(bytes); }, Raises("E3604", "upgrade"));
}

TEST(PackedCases, AreRefusedIfCutOrIfTheirElementsAreNotWhole) {
  const std::vector<std::uint8_t> bytes = encode_cases(two_cases());
  for (std::size_t size = 0; size < bytes.size(); ++size) {
    EXPECT_THAT([&] { return decode_cases(std::span(bytes).first(size)); }, Raises("E3603"));
  }
  for (const Expectation& faulty : {Expectation{"123", DType::Int32}, {"1", DType::Int4}}) {
    EXPECT_THAT([&] { return decode_cases(encode_cases({{.expectation = faulty}})); },
                Raises("E3603"));
  }
}

}  // namespace
}  // namespace Mln::Cases
