// Guests in WebAssembly's text format, which pass what the SDK never would.

#include "base/atomic_file.hpp"
#include "runtime/app_fixture.hpp"
#include "runtime/wasm/wasmtime.hpp"

extern "C" wasmtime_error_t* wasmtime_wat2wasm(const char* text, std::size_t size,
                                               wasm_byte_vec_t* binary);

namespace Testing {
namespace {

using Mln::message;
using Mln::Package::Contents;

/// Its memory has 65,536 bytes. `$input` is a Buffer of four, and `$bind` takes `probe.repeat`.
constexpr std::string_view kGuest = R"wat((module {}
  (import "mln" "buffer_create" (func $create (param i32 i32 i32) (result i32)))
  (import "mln" "buffer_write" (func $write (param i32 i32 i32 i32)))
  (import "mln" "bind" (func $bind_any (param i32 i32 i32 i32 i32 i32) (result i32)))
  (memory (export "memory") 1)
  (data (i32.const 0) "\01\00\00\00\07\00\00\00forward")
  (data (i32.const 16) "proberepeatBuffer(Buffer, span<byte>)")
  (data (i32.const 64) "scale.forward")
  (data (i32.const 80) "\ff\ff\ff\ff\ff\ff\ff\ff")
  (func $bind (result i32)
    (call $bind_any (i32.const 16) (i32.const 5) (i32.const 21) (i32.const 6)
                    (i32.const 27) (i32.const 26)))
  (func (export "mln_methods") (result i32) (local $list i32)
    (local.set $list (call $create (i32.const 15) (i32.const 0) (i32.const 0)))
    (call $write (local.get $list) (i32.const 0) (i32.const 0) (i32.const 15))
    (local.get $list))
  (func (export "mln_invoke") (param i32) (param $input i32) (result i32) {})))wat";

/// The guest calls `module.name` once. An argument is a number, `input`, or `L` for an i64 of 0.
struct Call {
  std::string module;
  std::string name;
  std::vector<std::string> arguments;
  std::string result = "i32";
};

class Sandbox : public App {
 protected:
  /// Runs a guest beside the application's provider and graphs.
  std::string run_module(const std::string& text) {
    Session own = runtime.session();
    own.load(pack(text));
    return Testing::ask(own, "app", "abcd");
  }

  std::string pack(const std::string& text) {
    const std::string code = Mln::Wasmtime::collect([&](wasm_byte_vec_t* binary) {
      const Mln::Wasmtime::Owned<wasmtime_error_t> error(
          wasmtime_wat2wasm(text.data(), text.size(), binary));
      EXPECT_FALSE(error) << Mln::Wasmtime::text_of(error.get());
    });
    return repack([&](Contents& all) {
      all.wasm = {{"guest", Mln::Package::Payload::copy(code)}};
      all.entrypoints = {{"app", Mln::Package::Entrypoint::Kind::Wasm, "guest", "forward"}};
    });
  }

  /// Runs `before`, then the call, and returns a result that is an i32.
  std::uint32_t run(const Call& call, const std::string& before = {}) {
    std::string types;
    std::string expression = "(call $f";
    for (const std::string& argument : call.arguments) {
      types += argument == "L" ? " i64" : " i32";
      expression += argument == "L"       ? " (i64.const 0)"
                    : argument == "input" ? " (local.get $input)"
                                          : message(" (i32.const {})", argument);
    }
    expression = message(call.result == "i32"  ? "(i32.store (i32.const 512) {}))"
                         : call.result.empty() ? "{})"
                                               : "(drop {}))",
                         expression);
    const std::string import = message(R"((import "{}" "{}" (func $f (param{}) (result {}))))",
                                       call.module, call.name, types, call.result);
    const std::string answer =
        "(call $write (local.get $input) (i32.const 0) (i32.const 512) (i32.const 4))"
        "(local.get $input)";
    return value_of<std::uint32_t>(
        Mln::Buffer(run_module(message(kGuest, import, before + expression + answer))));
  }
};

constexpr const char* kWasi = "wasi_snapshot_preview1";

TEST_F(Sandbox, ChecksEveryHandle) {
  EXPECT_EQ(run({"mln", "buffer_size", {"input"}}), 4U);
  for (const Call& call : std::vector<Call>{{"mln", "buffer_share", {"99"}},
                                            {"mln", "buffer_release", {"99"}, ""},
                                            {"mln", "buffer_size", {"-1"}},
                                            {"mln", "buffer_shape", {"99", "0", "0"}},
                                            {"mln", "buffer_read", {"99", "0", "0", "0"}, ""},
                                            {"mln", "buffer_write", {"99", "0", "0", "0"}, ""},
                                            {"mln", "buffer_copy", {"99", "input"}, ""},
                                            {"mln", "buffer_copy", {"input", "99"}, ""},
                                            {"mln", "state", {"16", "5", "4", "99"}},
                                            {"mln", "invoke", {"64", "13", "80", "1"}},
                                            {"mln", "emit", {"99", "0"}, ""},
                                            {"mln", "call", {"0", "0", "0"}, "i64"}}) {
    EXPECT_THAT([&] { run(call); }, Raises("E3203")) << call.name;
  }
  EXPECT_THAT([&] { run_module(message(kGuest, "", "(i32.const 99)")); }, Raises("E3203"));
}

TEST_F(Sandbox, ChecksEveryPointer) {
  EXPECT_NO_THROW(run({"mln", "buffer_read", {"input", "0", "65532", "4"}, ""}));
  // One range ends a byte past the memory, and the other would wrap around in 32 bits.
  for (const std::string at : {"65533", "-2"}) {
    for (const Call& call : std::vector<Call>{{"mln", "buffer_create", {"4", at, "1"}},
                                              {"mln", "buffer_read", {"input", "0", at, "4"}, ""},
                                              {"mln", "buffer_write", {"input", "0", at, "4"}, ""},
                                              {"mln", "asset", {at, "4"}},
                                              {"mln", "state", {at, "4", "4", "0"}},
                                              {"mln", "invoke", {at, "4", "0", "0"}},
                                              {"mln", "invoke", {"64", "13", at, "1"}},
                                              {"mln", "raise", {at, "4"}, ""},
                                              {"mln", "warn", {at, "4"}, ""},
                                              {"mln", "bind", {at, "4", "0", "0", "0", "0"}},
                                              {"mln", "bind", {"0", "0", at, "4", "0", "0"}},
                                              {"mln", "bind", {"0", "0", "0", "0", at, "4"}},
                                              {kWasi, "args_sizes_get", {at, "0"}},
                                              {kWasi, "environ_sizes_get", {"0", at}},
                                              {kWasi, "clock_res_get", {"0", at}},
                                              {kWasi, "clock_time_get", {"0", "L", at}},
                                              {kWasi, "random_get", {at, "4"}},
                                              {kWasi, "fd_write", {"2", at, "1", "0"}},
                                              {kWasi, "fd_write", {"2", "80", "1", "0"}},
                                              {kWasi, "fd_write", {"2", "0", "0", at}}}) {
      EXPECT_THAT([&] { run(call); }, Raises("E3204")) << call.name << ' ' << at;
    }
  }
  const std::string shaped =
      "(local.set $input (call $create (i32.const 4) (i32.const 96) (i32.const 1)))";
  EXPECT_THAT([&] { run({"mln", "buffer_shape", {"input", "65529", "1"}}, shaped); },
              Raises("E3204"));
}

TEST_F(Sandbox, ChecksEveryLength) {
  for (const auto& [call, code] : std::vector<std::pair<Call, std::string>>{
           {{"mln", "buffer_create", {"4", "0", "-1"}}, "E3203"},
           {{"mln", "buffer_create", {"4", "80", "1"}}, "E1103"},
           {{"mln", "buffer_read", {"input", "-1", "0", "2"}, ""}, "E1101"},
           {{"mln", "buffer_read", {"input", "0", "0", "-1"}, ""}, "E3204"},
           {{"mln", "buffer_write", {"input", "1", "0", "4"}, ""}, "E1101"},
           {{"mln", "buffer_copy", {"input", "0"}, ""}, "E1101"},
           {{"mln", "state", {"16", "5", "3", "input"}}, "E1101"},
           {{"mln", "invoke", {"64", "13", "0", "-1"}}, "E3203"},
           {{"mln", "emit", {"input", "5"}, ""}, "E1101"},
           {{"mln", "bind", {"16", "5", "21", "6", "0", "4097"}}, "E3203"},
           {{"mln", "state", {"0", "1025", "4", "0"}}, "E3208"},
           {{"mln", "raise", {"80", "8"}, ""}, "E3810"}}) {
    EXPECT_THAT([&] { run(call); }, Raises(code)) << call.name;
  }
}

TEST_F(Sandbox, ChecksWhatGoesToAProvider) {
  const auto repeat = [&](const char* buffer, const char* address, const char* size,
                          const char* values = "256", const char* count = "2") {
    return [=, this] {
      run({"mln", "call", {"0", values, count}, "i64"},
          message("(drop (call $bind)) (i64.store (i32.const 256) (i64.const {}))"
                  "(i64.store (i32.const 272) (i64.const {}))"
                  "(i64.store (i32.const 280) (i64.const {}))",
                  buffer, address, size));
    };
  };
  EXPECT_NO_THROW(repeat("0", "65532", "4")());
  EXPECT_THAT(repeat("99", "0", "0"), Raises("E3203"));
  EXPECT_THAT(repeat("0", "65533", "4"), Raises("E3204"));
  EXPECT_THAT(repeat("0", "0x100000000", "4"), Raises("E3204"));
  EXPECT_THAT(repeat("0", "4", "-2"), Raises("E3204"));
  EXPECT_THAT(repeat("0", "0", "0", "65505"), Raises("E3204"));
  EXPECT_THAT(repeat("0", "0", "0", "256", "1"), Raises("E3203", "takes 2"));
}

TEST_F(Sandbox, OffersNoFileSocketOrEnvironment) {
  constexpr std::uint32_t kBadDescriptor = 8;
  constexpr std::uint32_t kNoSystem = 52;
  for (const char* name : {"path_open", "path_filestat_get", "fd_read", "fd_readdir", "sock_accept",
                           "sock_send", "poll_oneoff", "proc_raise"}) {
    EXPECT_EQ(run({kWasi, name, {"3", "0", "0", "0"}}), kNoSystem) << name;
  }
  EXPECT_EQ(run({kWasi, "fd_prestat_get", {"3", "0"}}), kBadDescriptor);
  EXPECT_EQ(run({kWasi, "fd_write", {"3", "0", "0", "0"}}), kBadDescriptor);
  for (const char* name : {"args_sizes_get", "environ_sizes_get"}) {
    const std::string import =
        message(R"((import "{}" "{}" (func $f (param i32 i32) (result i32))))", kWasi, name);
    const char* count = R"((drop (call $f (i32.const 80) (i32.const 84)))
        (call $write (local.get $input) (i32.const 0) (i32.const 80) (i32.const 4))
        (local.get $input))";
    EXPECT_EQ(run_module(message(kGuest, import, count)), std::string(4, '\0')) << name;
  }
}

TEST_F(Sandbox, RefusesAnImportOrExportOfAnyOtherType) {
  for (const char* import :
       {R"("env" "system" (func (param i32) (result i32)))",
        R"("mln" "buffer_size" (func (param i64) (result i32)))",
        R"("mln" "buffer_size" (func (param i32)))",
        R"("mln" "buffer_size" (func (param v128) (result i32)))",
        R"("mln" "buffer_size" (func (param i32) (result (ref func))))",
        R"("mln" "buffer_size" (global v128))", R"("mln" "buffer_size" (table 1 (ref func)))",
        R"("wasi_snapshot_preview1" "fd_read" (func (param (ref func)) (result i32)))",
        R"("wasi_snapshot_preview1" "fd_read" (func (result funcref)))"}) {
    const std::string text = message(kGuest, message("(import {})", import), "(i32.const 0)");
    EXPECT_THAT([&] { run_module(text); }, Raises("E3205")) << import;
  }
  for (const char* item : {R"((func (export "memory")))",
                           R"((memory (export "memory") 1)
                              (func (export "_initialize") (param v128)))"}) {
    EXPECT_THAT([&] { run_module(message("(module {})", item)); }, Raises("E3205")) << item;
  }
}

TEST_F(Sandbox, AStaticConstructorGetsNoState) {
  constexpr const char* kState =
      R"((import "mln" "state" (func $state (param i32 i32 i32 i32) (result i32))))";
  std::string text = message(kGuest, kState, "(local.get $input)");
  text.insert(text.size() - 1, R"((func (export "_initialize")
      (drop (call $state (i32.const 16) (i32.const 5) (i32.const 4) (i32.const 0)))))");
  EXPECT_THAT([&] { run_module(text); }, Raises("E3055", "static constructor"));
}

TEST_F(Sandbox, TheHostsHandlerGetsAStateDuringALoad) {
  constexpr const char* kWarn = R"((import "mln" "warn" (func $warn (param i32 i32))))";
  std::string text = message(kGuest, kWarn, "(local.get $input)");
  // A diagnostic of empty texts and a number of four bytes.
  text.insert(text.size() - 1, R"((data (i32.const 260) "\04")
      (func (export "_initialize") (call $warn (i32.const 256) (i32.const 24))))");
  Session own = runtime.session();
  const Mln::ScopedDiagnosticHandler handler(
      [](const Mln::Diagnostic&, void* loading) {
        std::ignore = static_cast<Session*>(loading)->state("warned", 4);
        return Mln::DiagnosticAction::Continue;
      },
      &own);
  own.load(pack(text));
  EXPECT_THAT([&] { std::ignore = own.state("warned", 8); }, Raises("E3092"));
}

/// Does `body` as often as its input has bytes, and counts on in `$i` and at the address 256.
std::string repeating(std::string_view body) {
  constexpr const char* kImports = R"(
      (import "mln" "buffer_size" (func $size (param i32) (result i32)))
      (import "mln" "buffer_release" (func $release (param i32)))
      (import "mln" "state" (func $state (param i32 i32 i32 i32) (result i32))))";
  return message(kGuest, kImports,
                 message(R"((local $i i32) (loop $again
      (local.set $i (i32.add (local.get $i) (i32.const 1)))
      (i32.store (i32.const 256) (local.get $i)) {}
      (br_if $again (i32.lt_u (local.get $i) (call $size (local.get $input)))))
      (local.get $input))",
                         body));
}

class Hoarder : public Sandbox {
 protected:
  void start(std::string_view body, std::string_view configuration = "") {
    Mln::write_file(folder / "myelin.toml", configuration);
    session = Mln::Runtime(folder / "myelin.toml").session();
    session.load(pack(repeating(body)));
  }
  auto times(std::size_t count) {
    return [=, this] { ask("app", std::string(count, ' ')); };
  }
};

constexpr const char* kSmallQuota = "runtime.buffer_memory = '10500B'";

TEST_F(Hoarder, IsStoppedAt16GiBByDefault) {
  start("(drop (call $create (i32.const 0x10000000) (i32.const 0) (i32.const 0)))");
  EXPECT_THAT(times(64), Raises("E3208", "limit of 17179869184"));
}

TEST_F(Hoarder, HoldsBuffersUpToTheLimit) {
  start("(drop (call $create (i32.const 1000) (i32.const 0) (i32.const 0)))", kSmallQuota);
  EXPECT_NO_THROW(times(10)());
  EXPECT_THAT(times(1), Raises("E3208", "runtime.buffer_memory"));
  // The failure has ended the instance, and with it its Buffers.
  EXPECT_NO_THROW(times(10)());
}

TEST_F(Hoarder, IsNotChargedForWhatItReleased) {
  start("(call $release (call $create (i32.const 10000) (i32.const 0) (i32.const 0)))",
        kSmallQuota);
  EXPECT_NO_THROW(times(100)());
}

TEST_F(Hoarder, KeepsStatesUpToTheLimit) {
  start("(drop (call $state (i32.const 256) (i32.const 4) (i32.const 1000) (i32.const 0)))",
        kSmallQuota);
  session.state("the host's own", 1 << 20);
  const Mln::Buffer without = session.save_state();
  EXPECT_NO_THROW(times(10)());
  EXPECT_THAT(times(11), Raises("E3208", "states 10000"));
  EXPECT_NO_THROW(times(10)());

  const Mln::Buffer with = session.save_state();
  session.restore_state(without);
  EXPECT_NO_THROW(times(10)());
  session.restore_state(with);
  EXPECT_THAT(times(11), Raises("E3208", "states 10000"));
}

TEST_F(Hoarder, CannotMakeEmptyStatesWithoutEnd) {
  start("(call $release (call $state (i32.const 256) (i32.const 4) (i32.const 0) (i32.const 0)))");
  EXPECT_THAT(times(65'537), Raises("E3208", "65536 states"));
}

TEST_F(Sandbox, HasNoMemoryToPassBeforeItIsInstantiated) {
  const char* text = R"((module (import "mln" "asset" (func $f (param i32 i32) (result i32)))
      (memory (export "memory") 1)
      (func $start (drop (call $f (i32.const 0) (i32.const 1)))) (start $start)))";
  EXPECT_THAT([&] { run_module(text); }, Raises("E3204"));
}

}  // namespace
}  // namespace Testing
