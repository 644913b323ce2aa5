#include <atomic>
#include <numeric>
#include <stdexcept>

#include <mln/sdk/native.hpp>

#include "shared.hpp"

using Mln::Buffer;
using Session = Mln::Runtime::Session;
namespace Native = Mln::Sdk::Native;

extern "C" int bundled_answer();

struct Probe {
  explicit Probe(Native::Context& context) : digits(context.asset("digits")) {}

  std::span<const std::uint8_t> digits;
  std::atomic<std::uint32_t> tickets = 0;
};
PROVIDER(Probe);

PUBLISH(probe, answer, std::int32_t) {
  return bundled_answer();
}

PUBLISH(probe, ticket, std::uint32_t) {
  return ++Native::instance<Probe>().tickets;
}

PUBLISH(probe, digit, std::uint32_t, std::uint32_t index) {
  return Native::instance<Probe>().digits[index];
}

PUBLISH(probe, sum, double, std::int32_t a, std::int64_t b, float c, std::span<const double> rest) {
  return std::accumulate(rest.begin(), rest.end(), static_cast<double>(a + b) + c);
}

PUBLISH(probe, repeat, Buffer, const Buffer& text, std::string_view separator) {
  return Buffer(value_of(text) + std::string(separator) + value_of(text));
}

PUBLISH(probe, promote, Record, Record record) {
  record.name += "!";
  for (std::int32_t& score : record.scores) ++score;
  return record;
}

PUBLISH(probe, fail, void, const std::string& how) {
  if (how == "raise") Mln::raise(Mln::Error{"probe", 77, "no {}"}, "luck");
  if (how == "warn") return Mln::warn(Mln::Error{"probe", 78, "take care"});
  if (how == "exception") throw std::out_of_range("index 9 of 3");
  throw 5;
}

struct Direct {
  std::string name = "native";

  Buffer forward(Session&, Buffer input) { return input; }

  Buffer scale(Session&, Buffer input) {
    Session& session = Native::context().session();
    session.state("last", input);
    return session.invoke("scale.forward", std::move(input));
  }

  Buffer stream(Session& session, Buffer input) {
    for (;;) session.emit(input);
  }
};
ENTRYPOINTS(Direct, scale, stream);
