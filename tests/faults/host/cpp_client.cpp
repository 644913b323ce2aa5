#include <optional>

#include <mln/runtime/profile.hpp>
#include <mln/runtime/runtime.hpp>

#include "faults/host/client.hpp"

namespace Faults {
namespace {

using Mln::Buffer;

template <typename Call>
auto reporting(const Call& call) {
  try {
    return call();
  } catch (const Mln::Diagnostic& failure) {
    throw Refusal(failure.code() == "E3510", failure.code().c_str(), failure.message().c_str());
  }
}

std::string text_of(const Buffer& buffer) {
  std::string text(buffer.size(), '\0');
  buffer.read(std::as_writable_bytes(std::span(text)));
  return text;
}

class CppClient final : public Client {
 public:
  void create_runtime() override {
    reporting([&] { runtime_.emplace(Mln::Runtime::Options{.threads = 3}); });
  }
  void create_session() override {
    session_.reset();
    reporting([&] { Mln::start_profile(session_.emplace(runtime_->session())); });
  }
  void set_timeout(double seconds) override {
    reporting([&] { session_->set_timeout(seconds); });
  }
  void load(const char* path) override {
    reporting([&] { session_->load(path); });
  }
  std::string invoke(const char* entrypoint, std::string_view input) override {
    std::string answer;
    reporting([&] {
      session_->invoke(entrypoint, Buffer(input), [&](std::span<const std::uint8_t> bytes) {
        answer.append(bytes.begin(), bytes.end()) += '|';
      });
    });
    return answer;
  }
  std::string run_graph(const char* path, std::string_view input) override {
    return reporting([&] { return text_of(session_->invoke(path, Buffer(input))); });
  }
  void set_state(const char* name, std::string_view value) override {
    reporting([&] { session_->state(name, Buffer(value)); });
  }
  std::string state(const char* name, std::size_t size) override {
    return reporting([&] { return text_of(session_->state(name, size).data()); });
  }
  std::string save() override {
    return reporting([&] { return text_of(session_->save_state()); });
  }
  void restore(std::string_view saved) override {
    reporting([&] { session_->restore_state(Buffer(saved)); });
  }
  void save_file(const char* path) override {
    reporting([&] { session_->save_state(path); });
  }
  void restore_file(const char* path) override {
    reporting([&] { session_->restore_state(path); });
  }
  std::size_t count_devices() override {
    return reporting([&] { return session_->devices().size(); });
  }

 private:
  std::optional<Mln::Runtime> runtime_;
  std::optional<Mln::Runtime::Session> session_;
};

}  // namespace

std::unique_ptr<Client> cpp_client() {
  return std::make_unique<CppClient>();
}

}  // namespace Faults
