// Of these two headers, the later one defines PUBLISH.
// clang-format off
#include <syn/package.hpp>
#include <mln/sdk/native.hpp>
// clang-format on

#include <mln/sdk/orchestration.hpp>

#include "probe.hpp"

using Mln::Buffer;
using Session = Mln::Runtime::Session;
namespace Native = Mln::Sdk::Native;

PUBLISH(probe, describe, std::string, std::int32_t a, std::uint32_t b, std::int64_t c,
        std::uint64_t d, float e, double f) {
  return Mln::message("{} {} {} {} {} {}", a, b, c, d, e, f);
}

PUBLISH(probe, low_half, std::int32_t, std::int64_t value) {
  return static_cast<std::int32_t>(value);
}

PUBLISH(probe, shifted, std::uint64_t, std::uint32_t value) {
  return std::uint64_t{value} << 32;
}

PUBLISH(probe, narrowed, float, double value) {
  return static_cast<float>(value);
}

PUBLISH(probe, area, double, std::span<const Point> corners) {
  double sum = 0;
  for (const auto [x, y] : corners) sum += x * y;
  return sum;
}

PUBLISH(probe, squares, std::vector<std::int32_t>, std::span<const std::int32_t> values) {
  std::vector<std::int32_t> result(values.begin(), values.end());
  for (std::int32_t& value : result) value *= value;
  return result;
}

PUBLISH(probe, age, std::uint32_t, const NameAndAge& person, std::uint32_t years) {
  return person.second + years;
}

PUBLISH(probe, renamed, Label, const Label& label, std::string_view suffix) {
  return {label.text + std::string(suffix)};
}

PUBLISH(probe, reversed, Buffer, const Buffer& text) {
  const auto bytes = Native::bytes_of(text);
  return Buffer(std::string(bytes.rbegin(), bytes.rend()));
}

PUBLISH(probe, mark, void, Buffer text) {
  text.write_byte(0, Native::context().asset("digits")[3]);
}

PUBLISH(probe, twice, Buffer, Buffer numbers) {
  return Native::context().session().invoke("doubler.forward", std::move(numbers));
}

PUBLISH(probe, fail, void) {
  Mln::raise(Mln::diagnostic(Mln::Error{"probe", 7, "no luck"}).with_help("try again"));
}

IMPORT(elsewhere, answer, std::int32_t());

struct Direct : Mln::Sdk::Orchestration {
  Buffer forward(Session&, Buffer input) override { return input; }
  Buffer import_natively(Session&, const Buffer&) { return Buffer(std::to_string(answer())); }
};
ENTRYPOINTS(Direct, import_natively);
