#include "runtime/runtime_core.hpp"

#include <algorithm>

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

}  // namespace Mln::Detail
