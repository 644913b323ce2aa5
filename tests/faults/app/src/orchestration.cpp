#include <unistd.h>

#include <array>
#include <string>

#include <mln/sdk/orchestration.hpp>

using Mln::Buffer;

IMPORT(helper, sign_off, std::string(const Buffer&));
IMPORT(helper, refuse, void());

/// Emits each result of the graph as text, and then the provider's words.
struct App : Mln::Sdk::Orchestration {
  Buffer forward(Mln::Runtime::Session& session, Buffer input) override {
    if (input.byte_at(0) == 'r') refuse();
    if (input.byte_at(0) == 't') __builtin_trap();

    // So large that it is mapped, and not taken from the heap.
    auto cache = session.state("cache", 1 << 16);
    std::array<std::byte, 8> noise{};
    getentropy(noise.data(), noise.size());
    cache.data().write(session.asset("words").size(), noise);

    const Buffer result = session.invoke("net.forward", std::move(input));
    std::array<float, 2> values{};
    result.read(std::as_writable_bytes(std::span(values)));
    for (const float value : values) session.emit(Buffer(std::to_string(static_cast<int>(value))));
    session.emit(Buffer(sign_off(result)));
    return {};
  }
};

ENTRYPOINT(App);
