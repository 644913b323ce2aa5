#include <mln/sdk/native.hpp>
#include <mln/sdk/orchestration.hpp>

#include "doubler.hpp"
#include "probe.hpp"

using Mln::Buffer;
using Mln::message;
using Mln::Sdk::Orchestration;
using Session = Mln::Runtime::Session;

IMPORT(probe, describe,
       std::string(std::int32_t, std::uint32_t, std::int64_t, std::uint64_t, float, double));
IMPORT(probe, low_half, std::int32_t(std::int64_t));
IMPORT(probe, shifted, std::uint64_t(std::uint32_t));
IMPORT(probe, narrowed, float(double));
IMPORT(probe, area, double(std::span<const Point>));
IMPORT(probe, squares, std::vector<std::int32_t>(std::span<const std::int32_t>));
IMPORT(probe, age, std::uint32_t(const NameAndAge&, std::uint32_t));
IMPORT(probe, renamed, Label(Label, std::string_view));
IMPORT(probe, reversed, Buffer(const Buffer&));
IMPORT(probe, mark, void(const Buffer&));
IMPORT(probe, twice, Buffer(Buffer));
IMPORT(probe, fail, void());

namespace {

std::string text_of(const Buffer& buffer) {
  std::string text(buffer.size(), '\0');
  buffer.read(std::as_writable_bytes(std::span(text)));
  return text;
}

/// Gives its name, and in brackets what its children give.
struct Stage : Orchestration {
  Buffer forward(Session& session, Buffer) override {
    std::string text = name;
    for (const auto& entry : orchestrations) {
      text += "[" + text_of(entry.second->forward(session, Buffer())) + "]";
    }
    return Buffer(text);
  }
};

struct Caller : Orchestration {
  Caller() {
    name = "cpp";
    modules.insert<Doubler>("doubler");
    Stage* outer = orchestrations.insert<Stage>("outer");
    outer->orchestrations.insert<Stage>("z")->orchestrations.insert<Stage>("inner");
    outer->orchestrations.insert("erased", std::make_unique<Stage>());
    outer->orchestrations.insert<Stage>("a");
    outer->orchestrations.erase("erased");
  }

  Buffer forward(Session& session, Buffer input) override {
    const auto some = squares(std::array{-3, 4});
    const Buffer shared = input.clone();
    mark(shared);
    float number = 1;
    const auto bytes = std::as_writable_bytes(std::span(&number, 1));
    twice(Buffer(bytes)).read(bytes);
    return Buffer(message("{}|{} {} {} {}|{} {} {} {}|{} {}|{} {} {}|{}",
                          describe(-1, UINT32_MAX, INT64_MIN, UINT64_MAX, 0.5F, -0.25),
                          low_half(-(std::int64_t{1} << 32) - 7), shifted(UINT32_MAX),
                          narrowed(1.5), area(std::array{Point{1, 2}, Point{3, 4}}), some.size(),
                          some[0], some[1], squares({}).size(), age({"x", 40}, 2),
                          renamed({"old"}, "er").text, text_of(reversed(input)),
                          text_of(reversed(session.asset("digits"))), text_of(shared), number));
  }

  Buffer probe(Session& session, Buffer input) { return forward(session, std::move(input)); }

  Buffer failure(Session&, Buffer input) {
    fail();
    return input;
  }

  Buffer nested(Session& session, Buffer input) {
    const std::string how = text_of(input);
    if (how == "taken") orchestrations.insert<Stage>("outer");
    if (how == "cleared") orchestrations.clear();
    if (how == "other type") static_cast<void>(orchestrations.at<Caller>("outer"));
    return orchestrations.at("outer")->forward(session, std::move(input));
  }

  Buffer held(Session& session, Buffer input) {
    return session.invoke(modules.at<Doubler>("doubler")->entrypoint(), std::move(input));
  }
};

}  // namespace

ENTRYPOINTS(Caller, probe, failure, nested, held);
