// Wasm orchestration and native providers, and how each of them can fail.

#include <dlfcn.h>
#include <fcntl.h>

#include <atomic>
#include <filesystem>
#include <thread>

#include "base/file_descriptor.hpp"
#include "runtime/app_fixture.hpp"

namespace Testing {
namespace {

using Mln::Buffer;
using Mln::DiagnosticAction;
using Mln::Package::Contents;
using Mln::Package::Payload;
using ::testing::ElementsAre;

/// Collects the codes of warnings, and answers each with `action`.
struct Warnings {
  static DiagnosticAction collect(const Mln::Diagnostic& warning, void* self) {
    static_cast<Warnings*>(self)->codes.push_back(warning.code());
    return static_cast<Warnings*>(self)->action;
  }

  std::vector<std::string> codes;
  DiagnosticAction action = DiagnosticAction::Continue;
  Mln::ScopedDiagnosticHandler handler{collect, this};
};

TEST_F(App, EveryFailureInWasmIsADiagnosticAndKeepsTheState) {
  const struct {
    const char* how;
    const char* code;
    const char* words;
  } failures[] = {
      {"trap", "E3201", "unreachable"},
      {"recursion", "E3201", "call stack exhausted"},
      {"large frames", "E3201", "out of bounds"},
      {"wild pointer", "E3201", "out of bounds"},
      {"abort", "E3201", "my last words"},
      {"exit", "E3202", "status 3"},
      {"huge", "E3206", "1 GiB"},
      {"raise", "E12", "99 is too long\n --> prompt\nhelp: shorten it"},
      {"forged handle", "E3203", "123456"},
      {"stale handle", "E3203", "not a Buffer that it holds"},
      {"read outside", "E3204", "outside its memory"},
      {"span outside", "E3204", "outside its memory"},
      {"past the end", "E1101", "offset 13"},
      {"write asset", "E1102", "read-only"},
      {"load", "E3057", "only the host"},
      {"other signature", "E3802", "imported as `f32()` but published as `i32()`"},
  };
  int calls = 0;
  for (const auto& failure : failures) {
    EXPECT_THAT([&] { ask("wasm.misbehave", failure.how); }, Raises(failure.code, failure.words))
        << failure.how;
    EXPECT_EQ(ask("wasm.count"), std::to_string(++calls));
  }
}

TEST_F(App, NeitherFailuresNorRuntimesLeakDescriptors) {
  const auto count = [] {
    return std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {});
  };
  const auto before = count();
  for (int i = 0; i < 3; ++i) {
    Session brief = Mln::Runtime().session();
    brief.load(APP_PATH);
    EXPECT_THAT([&] { Testing::ask(brief, "wasm.misbehave", "trap"); }, Raises("E3201"));
    EXPECT_EQ(Testing::ask(brief, "wasm.count"), "1");
  }
  EXPECT_EQ(count(), before);
}

TEST_F(App, AnExceptionFromTheCallbackReachesTheCaller) {
  struct Enough {};
  for (const char* name : {"wasm.tails", "native.stream", "app"}) {
    EXPECT_THROW(session.invoke(name, Buffer("abc"), [](Bytes) { throw Enough{}; }), Enough)
        << name;
    EXPECT_EQ(ask("app", "still here"), "still here");
  }
}

TEST_F(App, CancelStopsAnEndlessLoopInThisSessionOnly) {
  for (const char* name : {"wasm.spin", "native.stream"}) {
    std::atomic_flag started;
    const std::jthread canceller([&] {
      started.wait(false);
      session.cancel();
    });
    const auto start = [&](Bytes) {
      started.test_and_set();
      started.notify_one();
    };
    EXPECT_THAT([&] { session.invoke(name, Buffer(), start); }, Raises("E3500")) << name;
  }
  session.cancel();  // With no call in progress, it does nothing.
  Session other = runtime.session();
  std::string text;
  session.invoke("wasm.tails", "ab", [&](const std::string& piece) {
    other.cancel();
    text += piece;
  });
  EXPECT_EQ(text, "abb");
}

TEST_F(App, WarningsReachTheHostsHandler) {
  Warnings warnings;
  EXPECT_EQ(ask("wasm.misbehave", "warn"), "survived");
  EXPECT_EQ(ask("wasm.provider_failure", "warn"), "survived");
  EXPECT_THAT(warnings.codes, ElementsAre("E13", "E78"));
  warnings.action = DiagnosticAction::PromoteToError;
  EXPECT_THAT([&] { ask("wasm.misbehave", "warn"); }, Raises("E13", "mind the gap"));
  EXPECT_THAT([&] { ask("wasm.provider_failure", "warn"); }, Raises("E78", "take care"));
}

TEST_F(App, CompilesWasmOnlyWhenThePrecompiledFormDoesNotSuit) {
  Warnings warnings;
  Mln::Runtime().session().load(APP_PATH);
  EXPECT_THAT(warnings.codes, ElementsAre());

  Session other = runtime.session();
  other.load(repack([](Contents& all) { all.wasm[0].precompiled = Payload::copy("older"); }));
  EXPECT_THAT(warnings.codes, ElementsAre("E3207"));
  EXPECT_EQ(Testing::ask(other, "wasm.child", "hi"), "hi!");
}

TEST_F(App, RefusesCodeThatCannotWork) {
  const auto load = [&](const std::function<void(Contents&)>& change) {
    return [this, path = repack(change)] { runtime.session().load(path); };
  };
  EXPECT_THAT(load([](Contents& all) { all.wasm[0] = {all.wasm[0].name, Payload::copy("no")}; }),
              Raises("E3200"));
  EXPECT_THAT(load([](Contents& all) { all.providers[0].library = Payload::copy("no"); }),
              Raises("E3800"));
  EXPECT_THAT(
      load([](Contents& all) { all.providers[0].library = all.providers[0].bundled[0].contents; }),
      Raises("E3800", "not a provider"));
  EXPECT_THAT(load([](Contents& all) { all = {.wasm = all.wasm}; }), Raises("E3801", "`probe."));
  EXPECT_THAT(load([](Contents& all) { all.entrypoints[0].symbol = "gone"; }), Raises("E3143"));
  EXPECT_THAT(load([](Contents& all) { all.assets.clear(); }), Raises("E3150", "the instance of"));
  EXPECT_THAT(load([](Contents& all) {
                all.providers.push_back(all.providers[0]);
                all.providers[1].name = "copy";
              }),
              Raises("E3803"));
}

TEST_F(App, ImportsCarryEveryKindOfValue) {
  // From the bundled library; from an asset; -3 + 0.5 + 0.25 + 0.125; a Buffer and a view.
  EXPECT_EQ(ask("wasm.imports", "ab"), "42 a -2.125 ab+ab");
}

TEST_F(App, AProviderHasOneInstanceInEachRuntime) {
  EXPECT_EQ(ask("wasm.tickets"), "1");
  session = runtime.session();
  session.load(APP_PATH);
  EXPECT_EQ(ask("wasm.tickets"), "2");
  for (int i = 0; i < 2; ++i) {
    Session elsewhere = Mln::Runtime().session();
    elsewhere.load(APP_PATH);
    EXPECT_EQ(Testing::ask(elsewhere, "wasm.tickets"), "1");
  }
}

TEST_F(App, AProviderIsNotMistakenForALibraryThatHadItsDescriptor) {
  const auto other = std::filesystem::path(APP_PATH).parent_path() / "../libanswer.so";
  std::vector<Mln::FileDescriptor> files;
  std::vector<std::shared_ptr<void>> libraries;
  for (int i = 0; i < 8; ++i) {
    const int file = files.emplace_back(::open(other.c_str(), O_RDONLY)).get();
    void* library = ::dlopen(Mln::message("/proc/self/fd/{}", file).c_str(), RTLD_NOW);
    ASSERT_NE(library, nullptr);
    libraries.emplace_back(library, ::dlclose);
  }
  files.clear();
  Session later = Mln::Runtime().session();
  later.load(APP_PATH);
  EXPECT_EQ(Testing::ask(later, "wasm.tickets"), "1");
}

TEST_F(App, WhateverAProviderThrowsIsADiagnostic) {
  EXPECT_THAT([&] { ask("wasm.provider_failure", "raise"); },
              Raises("E77", "no luck\n --> provider function `probe.fail`"));
  EXPECT_THAT([&] { ask("wasm.provider_failure", "exception"); }, Raises("E3804", "index 9 of 3"));
  EXPECT_THAT([&] { ask("wasm.provider_failure", "number"); }, Raises("E3804"));
  EXPECT_EQ(ask("wasm.tickets"), "1");
}

TEST_F(App, NativeCodeUsesTheCallingSession) {
  Floats result;
  session.invoke("native.scale", Floats{1, 2, 3}, [&](const Floats& got) { result = got; });
  EXPECT_THAT(result, ElementsAre(2, 4, 6));
  EXPECT_THAT(value_of<Floats>(session.state("last", 12).data()), ElementsAre(1, 2, 3));
  EXPECT_THAT([&] { ask("native.scale", "odd"); }, Raises("E3092"));
}

}  // namespace
}  // namespace Testing
