#include "runtime/configuration.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cstdlib>
#include <filesystem>
#include <string_view>

#include <asyncrt/thread_pool.hpp>
#include <mln/signing.hpp>

#include "base/cpu_level.hpp"
#include "base/device_uri.hpp"
#include "base/system_error.hpp"
#include "base/toml/value.hpp"

namespace Mln {
namespace {

using Toml::Value;

constexpr std::uint32_t kInvalidFile = 3230;
constexpr std::uint32_t kUnknownKey = 3231;
constexpr std::uint32_t kInvalidValue = 3232;
constexpr Error kCannotLook{606, "cannot tell whether there is a `{}`: {}"};
constexpr Error kFolderClosed{3236, "the working directory cannot be entered, so no `{}` is read"};
constexpr Error kInvalidVariable{kInvalidValue, "the environment variable `{}` cannot be `{}`"};

constexpr const char* kDefaultFile = "myelin.toml";
constexpr const char* kDefaultCapture = "mln-{capture}.ireeprof";
/// All that 32-bit Wasm can address.
constexpr std::uint64_t kMaxWasmMemory = std::uint64_t{4} << 30;

/// The bytes in a size such as `8GiB` or `1.5 MiB`. Empty if it is none, or too large.
std::optional<std::uint64_t> parse_size(std::string_view text) {
  constexpr std::string_view kUnits[] = {"B", "KiB", "MiB", "GiB"};
  double count = 0;
  const auto [end, error] =
      std::from_chars(text.data(), text.data() + text.size(), count, std::chars_format::fixed);
  text.remove_prefix(static_cast<std::size_t>(end - text.data()));
  if (text.starts_with(' ')) text.remove_prefix(1);
  const auto* unit = std::ranges::find(kUnits, text);
  if (error != std::errc() || unit == std::end(kUnits)) return std::nullopt;
  const double bytes = count * (1 << (10 * (unit - std::begin(kUnits))));
  if (bytes >= 1 && bytes < 0x1p63) return static_cast<std::uint64_t>(bytes);
  return std::nullopt;
}

std::uint64_t read_size(const Value& value) {
  const auto size = value.kind == Value::Kind::String ? parse_size(value.text) : std::nullopt;
  if (!size) {
    value.reject("must be a positive size with a unit",
                 "write it as in `\"8GiB\"`; the units are `B`, `KiB`, `MiB` and `GiB`");
  }
  return *size;
}

std::size_t read_count(const Value& value) {
  if (value.integer() < 1) value.reject("must be at least 1");
  return static_cast<std::size_t>(value.integer());
}

SchedulerKind read_scheduler(const Value& value) {
  // In the order of SchedulerKind.
  const std::vector<std::string> names{"static", "latency", "throughput", "adaptive"};
  return static_cast<SchedulerKind>(std::ranges::find(names, value.one_of(names)) - names.begin());
}

/// Leaves `output` empty if nothing is to be captured.
ProfileSettings read_profile(const Value& runtime) {
  ProfileSettings profile;
  if (const Value* table = runtime.find("profile")) {
    table->check_keys({"output", "device_timing"});
    if (const Value* output = table->find("output")) {
      profile.output = output->string();
      if (profile.output.empty()) output->reject("must not be empty");
    }
    if (const Value* timing = table->find("device_timing")) {
      profile.device_timing = timing->boolean();
    }
  }
  if (const Value* profiling = runtime.find("profiling")) {
    if (profile.output.empty()) profile.output = kDefaultCapture;
    if (!profiling->boolean()) profile.output.clear();
  }
  return profile;
}

/// The keys' paths are relative to `folder`.
void read_trust(const Value& runtime, const std::filesystem::path& folder,
                Configuration& configuration) {
  const Value* keys = runtime.find("trusted_keys");
  if (const Value* copy = runtime.find("private_copy")) {
    if (keys == nullptr) copy->reject("applies only with `trusted_keys`", "remove it");
    if (!copy->boolean()) configuration.trusted_storage = Package::File::Storage::InPlace;
  }
  if (keys == nullptr) return;
  // It could mean "none" as well as "any".
  if (keys->array().empty()) {
    keys->reject("is empty", "list `.pub` files, or remove the line to load any artifact");
  }
  for (const Value& name : keys->array()) {
    const std::filesystem::path path = folder / name.string();
    try {
      configuration.trusted_keys.push_back(Package::read_public_key(path));
    } catch (const Diagnostic& failure) {
      name.place.fail(failure, failure.help().empty()
                                   ? "name a `.pub` file, relative to this configuration"
                                   : failure.help());
    }
  }
}

void read_runtime(const Value& table, Configuration& configuration) {
  table.check_keys({"scheduler", "variants", "memory", "wasm_memory", "buffer_memory", "cufile",
                    "profiling", "profile", "trusted_keys", "private_copy"});
  if (const Value* name = table.find("scheduler")) configuration.scheduler = read_scheduler(*name);
  if (const Value* count = table.find("variants")) configuration.variants = read_count(*count);
  if (const Value* size = table.find("memory")) configuration.memory = read_size(*size);
  if (const Value* size = table.find("buffer_memory"))
    configuration.buffer_memory = read_size(*size);
  if (const Value* cufile = table.find("cufile")) configuration.uses_cufile = cufile->boolean();
  if (const Value* size = table.find("wasm_memory")) {
    configuration.wasm_memory = read_size(*size);
    if (configuration.wasm_memory > kMaxWasmMemory) size->reject("must be at most 4GiB");
  }
}

void read_backend(const Value& table, Configuration& configuration) {
  const Value* named = table.find("device");
  const std::string& device = named != nullptr ? named->word("-_") : table.key;
  if (!Toml::is_word(device, "-_")) {
    table.reject("does not name a device", "add the key `device`");
  }
  if (!is_external_device(device)) table.check_keys({"device", "ordinal", "threads"});

  const Value* index = table.find("ordinal");
  const std::int64_t ordinal = index != nullptr ? index->integer() : 0;
  if (ordinal < 0) index->reject("must not be negative");
  const std::string uri = device_uri(device, ordinal);
  if (ordinal != 0 && uri == device_uri(device, 0)) {
    index->reject(message("must be 0 for `{}`", device), "remove it");
  }
  for (const BackendSettings& earlier : configuration.backends) {
    if (earlier.uri != uri) continue;
    table.reject(message("is the device `{}`, as is `backend.{}`", uri, earlier.name),
                 "remove one of them");
  }

  const Value* threads = is_external_device(device) ? nullptr : table.find("threads");
  if (threads != nullptr) {
    if (uri != device_uri("local", 0)) threads->reject("applies only to `local`", "remove it");
    configuration.threads = read_count(*threads);
    if (configuration.threads > M::ThreadPool::kMaxThreads) {
      threads->reject(message("must be at most {}", M::ThreadPool::kMaxThreads));
    }
  }
  configuration.backends.push_back({table.key, uri, ordinal, std::make_shared<Value>(table)});
}

void read_file(const std::string& path, Configuration& configuration, ProfileSettings& profile) {
  const Value document = Toml::read_toml(path, path);
  document.check_keys({"runtime", "backend"});
  if (const Value* runtime = document.find("runtime")) {
    read_runtime(*runtime, configuration);
    read_trust(*runtime, std::filesystem::path(path).parent_path(), configuration);
    profile = read_profile(*runtime);
  }
  constexpr std::size_t kMaxBackends = 256;
  for (const Value& table : document.table_at("backend")) {
    if (configuration.backends.size() == kMaxBackends) {
      table.reject(message("is one more than the limit of {} backends", kMaxBackends));
    }
    read_backend(table, configuration);
  }
}

/// Empty if it is not set, and in a set-user-ID program, whose caller must not choose its files.
std::string_view environment(const char* name) {
  const char* text = ::secure_getenv(name);
  return text != nullptr ? text : "";
}

void read_environment(ProfileSettings& profile) {
  const std::string_view level = environment(kMaxCpuLevelVariable);
  if (!level.empty() && std::ranges::count(cpu_levels(), level) == 0) {
    raise(diagnostic(kInvalidVariable, kMaxCpuLevelVariable, level)
              .with_help(message("set it to a level such as `{}`", cpu_levels().front())));
  }
  if (const auto output = environment("MLN_PROFILE_OUTPUT"); !output.empty()) {
    profile.output = output;
  }
  constexpr const char* kTiming = "MLN_PROFILE_DEVICE_TIMING";
  const std::string_view timing = environment(kTiming);
  if (timing.empty()) return;
  if (timing != "0" && timing != "1") {
    raise(diagnostic(kInvalidVariable, kTiming, timing).with_help("set it to 1 or 0"));
  }
  profile.device_timing = timing == "1";
}

bool has_default_file() {
  // Not `stat`: a dangling link is a file that its owner wants read.
  struct stat status{};
  if (::lstat(kDefaultFile, &status) == 0) return true;
  if (errno == ENOENT) return false;
  // A service is often left in a folder that its user cannot enter.
  if (errno == EACCES) {
    warn(diagnostic(kFolderClosed, kDefaultFile).with_help("give the configuration's path"));
    return false;
  }
  // Any other failure is no proof of absence, and the file may list `trusted_keys`.
  raise(kCannotLook, kDefaultFile, system_error_text());
}

}  // namespace

Configuration read_configuration(const std::string& path) {
  Configuration configuration;
  ProfileSettings profile;
  if (!path.empty() || has_default_file()) {
    try {
      read_file(path.empty() ? kDefaultFile : path, configuration, profile);
    } catch (const Diagnostic& failure) {
      refuse_configuration(failure);
    }
  }
  read_environment(profile);
  if (!profile.output.empty()) configuration.profile = profile;
  return configuration;
}

void refuse_configuration(const Diagnostic& failure) {
  const auto is = [&](const Error& error) { return failure.number() == error.code; };
  std::uint32_t number = failure.number();
  if (is(Toml::kInvalidToml) || is(Toml::kTooLarge) || is(Toml::kTooDeep)) number = kInvalidFile;
  if (is(Toml::kUnknownKey)) number = kUnknownKey;
  if (is(Toml::kWrongType) || is(Toml::kMissingKey) || is(Toml::kInvalidValue)) {
    number = kInvalidValue;
  }
  raise(
      Diagnostic(failure.domain(), number, failure.message(), failure.location(), failure.help()));
}

}  // namespace Mln
