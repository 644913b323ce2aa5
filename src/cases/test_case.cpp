#include "cases/test_case.hpp"

#include <mln/message.hpp>

namespace Mln::Cases {

std::string judge(const TestCase& test, const Outcome& outcome) {
  const auto& [failure, output, dtype] = outcome;
  const std::string& wanted = test.expectation.bytes;
  if (test.expects == TestCase::Expects::Failure) {
    if (!failure) return "the call did not fail";
    if (failure->find(wanted) != std::string::npos) return {};
  }
  if (failure) return "the call failed\n" + *failure;
  if (test.tensors && !dtype) return message("the graph has no result {}", test.result);
  if (dtype && test.expectation.dtype && dtype != test.expectation.dtype) {
    return message("the result is `{}`, not `{}`", *dtype, *test.expectation.dtype);
  }
  if (test.expects == TestCase::Expects::Output) return difference(output, test.expectation);
  if (output.find(wanted) != std::string::npos) return {};
  return message("{} is not in the output, {}", quoted_excerpt(wanted), quoted_excerpt(output));
}

}  // namespace Mln::Cases
