#include "faults/host/steps.hpp"

#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstdlib>

namespace Faults {
namespace {

using Floats = std::array<float, 2>;

// The graph is y = -(2 * (W x + 1)), where W is [[1, 2], [3, 4]].
constexpr Floats kInput{1, 10};
constexpr Floats kOutput{-44, -88};
constexpr Floats kNegative{-1, -10};

std::string_view bytes_of(const Floats& values) {
  return {reinterpret_cast<const char*>(values.data()), sizeof values};
}

void expect_equal(std::string_view answer, std::string_view expected) {
  if (answer != expected) fail_test("a wrong answer", answer);
}

/// Any other failure passes on, as the fault's.
template <typename Call>
void expect_refusal(const char* code, const Call& call) {
  try {
    call();
  } catch (const Refusal& refusal) {
    if (refusal.mentions(code)) return;
    throw;
  }
  fail_test("a call succeeded, in place of", code);
}

void stream(Client& client) {
  expect_equal(client.invoke("app", bytes_of(kInput)), "-44|-88|from the provider: an asset|");
  expect_equal(client.state("last", sizeof kOutput), bytes_of(kOutput));
}

void restore(Client& client) {
  client.set_state("note", "before");
  const std::string saved = client.save();
  client.set_state("note", "behind");
  client.restore(saved);
  expect_equal(client.state("note", 6), "before");
}

void restore_in_a_new_session(Client& client) {
  client.create_session();
  client.load("app.mln");
  client.restore_file("saved/state");
  expect_equal(client.state("note", 6), "before");
  expect_equal(client.state("last", sizeof kOutput), bytes_of(kOutput));
}

}  // namespace

void fail_test(std::string_view what, std::string_view detail) {
  std::fprintf(stderr, "%.*s: %.*s\n", static_cast<int>(what.size()), what.data(),
               static_cast<int>(detail.size()), detail.data());
  std::_Exit(1);
}

std::vector<Step> steps() {
  const bool has_unsigned = access("unsigned.mln", F_OK) == 0;
  return {
      {"runtime", &Client::create_runtime},
      {"session", &Client::create_session},
      {"untrusted",
       [=](Client& client) {
         if (has_unsigned) expect_refusal("E3620", [&] { client.load("unsigned.mln"); });
       }},
      {"load", [](Client& client) { client.load("app.mln"); }},
      {"stream", stream},
      {"graph",
       [](Client& client) {
         expect_equal(client.run_graph("net.forward", bytes_of(kInput)), bytes_of(kOutput));
       }},
      {"provider-raises",
       [](Client& client) { expect_refusal("E77", [&] { client.invoke("app", "raise"); }); }},
      {"wasm-traps",
       [](Client& client) { expect_refusal("E3201", [&] { client.invoke("app", "trap"); }); }},
      {"primitive-raises",
       [](Client& client) {
         expect_refusal("E78", [&] { client.invoke("app", bytes_of(kNegative)); });
       }},
      {"deadline",
       [](Client& client) {
         client.set_timeout(1000);
         stream(client);
       }},
      {"devices",
       [](Client& client) {
         if (client.count_devices() == 0) fail_test("a wrong answer", "no devices");
       }},
      {"restore", restore},
      {"save-file", [](Client& client) { client.save_file("saved/state"); }},
      {"restore-file", restore_in_a_new_session},
      {"stream-again", stream},
  };
}

}  // namespace Faults
