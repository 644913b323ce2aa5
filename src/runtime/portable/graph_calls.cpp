// The forms of `invoke` by graph path that rest on the general one.

#include <mln/runtime/runtime.hpp>

namespace Mln {
namespace {

constexpr Error kNotOneResult{3119, "graph `{}` has {} results, and this call takes exactly one"};

}  // namespace

std::vector<Buffer> Runtime::Session::invoke(std::string_view path,
                                             std::span<const Buffer> inputs) {
  const std::vector<std::reference_wrapper<const Buffer>> references(inputs.begin(), inputs.end());
  return invoke(path, std::span(references));
}

Buffer Runtime::Session::invoke_single(std::string_view path, const Buffer& input) {
  std::vector<Buffer> results = invoke(path, std::span<const Buffer>(&input, 1));
  if (results.size() != 1) {
    raise(diagnostic(kNotOneResult, path, results.size())
              .with_help("pass the input in braces, to get a vector of results"));
  }
  return std::move(results.front());
}

}  // namespace Mln
