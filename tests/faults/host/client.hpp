#pragma once

#include <array>
#include <cstddef>
#include <cstdio>
#include <memory>
#include <string>
#include <string_view>

namespace Faults {

/// A failure that the Runtime reported as it promises to. It can be thrown with no memory left.
struct Refusal {
  Refusal(bool lacks_memory, const char* code, const char* message)
      : is_out_of_memory(lacks_memory) {
    std::snprintf(text.data(), text.size(), "%s: %s", code, message);
  }

  [[nodiscard]] bool mentions(std::string_view words) const {
    return std::string_view(text.data()).find(words) != std::string_view::npos;
  }

  bool is_out_of_memory;
  std::array<char, 512> text{};
};

/// A Runtime and one Session, through one of the two interfaces. A call that fails throws Refusal,
/// or `std::bad_alloc` from C++.
class Client {
 public:
  virtual ~Client() = default;

  /// With three threads, and the working directory's configuration.
  virtual void create_runtime() = 0;
  /// It takes the place of the last one.
  virtual void create_session() = 0;
  virtual void set_timeout(double seconds) = 0;
  virtual void load(const char* path) = 0;
  /// Each emitted value, followed by `|`.
  virtual std::string invoke(const char* entrypoint, std::string_view input) = 0;
  virtual std::string run_graph(const char* path, std::string_view input) = 0;
  virtual void set_state(const char* name, std::string_view value) = 0;
  virtual std::string state(const char* name, std::size_t size) = 0;
  virtual std::string save() = 0;
  virtual void restore(std::string_view saved) = 0;
  virtual void save_file(const char* path) = 0;
  virtual void restore_file(const char* path) = 0;
  virtual std::size_t count_devices() = 0;
};

/// It also takes a profile of all that its Session does.
[[nodiscard]] std::unique_ptr<Client> cpp_client();
[[nodiscard]] std::unique_ptr<Client> c_client();

}  // namespace Faults
