// Goes on from the saved state, in the folder above. host.c and host.py print the same.

#include <chrono>
#include <iostream>

#include <mln/package.hpp>
#include <mln/runtime/buffer_dtype.hpp>
#include <mln/runtime/profile.hpp>
#include <mln/runtime/runtime.hpp>
#include <mln/signing.hpp>

namespace {

void print_text(std::span<const std::uint8_t> bytes) {
  std::cout << std::string(bytes.begin(), bytes.end()) << '\n';
}

void print_floats(const std::vector<float>& values) {
  for (const float value : values) std::cout << value << ' ';
  std::cout << '\n';
}

Mln::DiagnosticAction print_warning(const Mln::Diagnostic& warning, void*) {
  std::cout << warning.code() << ' ' << warning.message() << '\n';
  return Mln::DiagnosticAction::Ignore;
}

/// Calls the decoder itself, on the Session's states.
void decode(Mln::Runtime::Session& session, std::int32_t token) {
  std::uint32_t elements = 0;
  session.asset("cache-elements").read(std::as_writable_bytes(std::span(&elements, 1)));
  Mln::Buffer bytes(sizeof token, {1});
  bytes.write(std::as_bytes(std::span(&token, 1)));
  const Mln::Buffer tokens = Mln::with_dtype(std::move(bytes), Mln::DType::Int32);
  auto position = session.state("position", sizeof(std::int32_t));
  auto wide = session.state("wide", std::size_t{4} * elements);
  auto narrow = session.state("narrow", std::size_t{2} * elements);
  const std::vector<Mln::Buffer> results =
      session.invoke("decoder.forward", {tokens, position.data(), wide.data(), narrow.data()});
  std::vector<float> row(results[0].shape().at(1) * results[0].shape().at(2));
  results[0].read(std::as_writable_bytes(std::span(row)));
  print_floats(row);
}

}  // namespace

int main() {
  const Mln::Package::PublicKey keys[] = {Mln::Package::read_public_key("stored/publisher.pub")};
  const auto file = Mln::Package::File::open_trusted("stored/app.mln", keys);
  const Mln::Package::Requirements& requirements = file.contents().requirements;
  std::cout << requirements.runtime_abi << ' ' << requirements.platform << '\n';
  for (const Mln::Package::Hook& hook : file.contents().hooks) std::cout << hook.route << '\n';

  Mln::Runtime runtime({.threads = 1, .configuration = "myelin.toml"});
  Mln::Runtime::Session session = runtime.session();
  session.set_timeout(std::chrono::minutes(10));
  const Mln::ScopedDiagnosticHandler handler(print_warning);
  session.load("stored/app.mln");
  session.restore_state("stored/app.state");
  session.restore_state(session.save_state());

  Mln::start_profile(session, {.dispatches = true});
  session.invoke("app", std::string("do"), print_floats);
  if (Mln::stop_profile(session).costs.empty() || session.routes().at(0).invocations != 2) return 1;
  decode(session, 'g' - 'a');
  session.invoke("app.recall", Mln::Buffer("ho"), print_text);
  session.invoke("app.describe", Mln::Buffer("hm"), print_text);
  try {
    session.invoke(Mln::Buffer(), print_text);
  } catch (const Mln::Diagnostic& failure) {
    std::cout << failure.domain() << ' ' << failure.code() << ' ' << failure.message() << ": "
              << failure.help() << '\n';
  }
}
