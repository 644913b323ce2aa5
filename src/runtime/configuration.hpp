#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <mln/error.hpp>
#include <mln/package.hpp>

namespace Mln {
namespace Toml {
struct Value;
}  // namespace Toml

/// How Sessions capture `.ireeprof` files.
struct ProfileSettings {
  /// The file's name, in which `{capture}` stands for a unique id.
  std::string output;
  bool device_timing = false;
};

/// One `[backend.<name>]`.
struct BackendSettings {
  std::string name;
  std::string uri;
  std::int64_t ordinal = 0;
  /// The table itself, whose other keys an external driver checks when it is loaded.
  std::shared_ptr<const Toml::Value> table;
};

enum class SchedulerKind { Static, Latency, Throughput, Adaptive };

/// What `myelin.toml` and the environment say.
struct Configuration {
  SchedulerKind scheduler = SchedulerKind::Static;
  std::size_t variants = 16;
  /// The bytes that one variant may have allocated and still take a call.
  std::optional<std::uint64_t> memory;
  std::optional<std::uint64_t> wasm_memory;
  std::optional<std::uint64_t> buffer_memory;
  bool uses_cufile = false;
  /// With any, only what one of them has signed is loaded.
  std::vector<Package::PublicKey> trusted_keys;
  Package::File::Storage trusted_storage = Package::File::Storage::PrivateCopy;
  /// Of `local-task`. 0 follows the CPU affinity and the cgroup quota.
  std::size_t threads = 0;
  std::optional<ProfileSettings> profile;
  /// In file order. With none, every backend is enabled.
  std::vector<BackendSettings> backends;
};

/// Reads the file at `path`, or if that is empty the working directory's `myelin.toml`, if it has
/// one; then the environment.
///
/// Throws Diagnostic: E606 if the file is unreadable, E3230 if it is no TOML or past a limit, E3231
/// for an unknown key, E3232 for a bad or missing value, and E3624 for a file that is no public
/// key.
[[nodiscard]] Configuration read_configuration(const std::string& path);

/// Throws what a `Toml::Value` threw, under the code that it has in a configuration.
[[noreturn]] void refuse_configuration(const Diagnostic& failure);

}  // namespace Mln
