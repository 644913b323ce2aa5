#include "runtime/runtime_core.hpp"

#include <algorithm>
#include <filesystem>
#include <utility>

#include <asyncrt/thread_pool.hpp>

#include "runtime/names.hpp"

namespace Mln::Detail {
namespace {

constexpr Error kTooManyThreads{3001, "cannot run on {} threads: the limit is {}"};
constexpr Error kThreadsUnused{3001, "the device `{}` runs on the calling thread, not on {}"};
constexpr Error kUnknownBackend{3056, "there is no backend `{}` in this Runtime"};

}  // namespace

RuntimeCore::RuntimeCore(const Runtime::Options& options)
    : options_(options),
      configuration_(read_configuration(options.configuration)),
      devices_(options.threads != 0 ? options.threads : configuration_.threads) {
  constexpr std::size_t kLimit = M::ThreadPool::kMaxThreads;
  if (options.threads > kLimit) raise(kTooManyThreads, options.threads, kLimit);
}

void RuntimeCore::check_backend(std::string_view backend) const {
  const std::vector<std::string> names = drivers().names();
  if (backend.empty() || backend == "local" || std::ranges::count(names, backend) != 0 ||
      std::ranges::count(configuration_.backends, backend, &BackendSettings::name) != 0) {
    return;
  }
  raise(diagnostic(kUnknownBackend, backend).with_help("it has: `local`, " + list_names(names)));
}

void RuntimeCore::check_threads(std::string_view backend) const {
  if (backend == "local-sync" && options_.threads > 1) {
    raise(kThreadsUnused, backend, options_.threads);
  }
}

std::shared_ptr<Artifact> RuntimeCore::artifact(const std::string& path) {
  Package::File file = Package::File::open(path);
  std::error_code no_name;  // A file in memory has no canonical name.
  const std::string name = std::filesystem::canonical(path, no_name);

  const std::scoped_lock lock(artifacts_mutex_);
  std::shared_ptr<Artifact>& known = artifacts_[no_name ? path : name];
  if (!known || known->file().digest() != file.digest()) {
    known = std::make_shared<Artifact>(std::move(file), configuration_, devices_);
  }
  return known;
}

}  // namespace Mln::Detail
