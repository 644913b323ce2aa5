#include "runtime/runtime_core.hpp"

#include <filesystem>
#include <utility>

#include <asyncrt/thread_pool.hpp>

namespace Mln::Detail {
namespace {

constexpr Error kTooManyThreads{3001, "cannot run on {} threads: the limit is {}"};
constexpr Error kThreadsUnused{3001, "the device `{}` runs on the calling thread, not on {}"};

}  // namespace

RuntimeCore::RuntimeCore(const Runtime::Options& options) : options_(options) {
  constexpr std::size_t kLimit = M::ThreadPool::kMaxThreads;
  if (options.threads > kLimit) raise(kTooManyThreads, options.threads, kLimit);
}

std::shared_ptr<M::Device> RuntimeCore::device(const std::string& uri) {
  const std::scoped_lock lock(devices_mutex_);
  if (const auto found = devices_.find(uri); found != devices_.end()) return found->second;
  if (uri.starts_with("local-sync") && options_.threads > 1) {
    raise(kThreadsUnused, uri, options_.threads);
  }
  M::DeviceOptions options;
  if (uri.starts_with("local-task")) options.threads = options_.threads;
  return devices_.emplace(uri, drivers_.open(uri, options)).first->second;
}

std::shared_ptr<Artifact> RuntimeCore::artifact(const std::string& path) {
  Package::File file = Package::File::open(path);
  std::error_code no_name;  // A file in memory has no canonical name.
  const std::string name = std::filesystem::canonical(path, no_name);

  const std::scoped_lock lock(artifacts_mutex_);
  std::shared_ptr<Artifact>& known = artifacts_[no_name ? path : name];
  if (!known || known->file().digest() != file.digest()) {
    known = std::make_shared<Artifact>(std::move(file));
  }
  return known;
}

}  // namespace Mln::Detail
