#include "mlrt/driver/nixl/api.hpp"

#include <dlfcn.h>

#include <mln/error.hpp>

namespace M::Nixl {
namespace {

constexpr Mln::Error kUnavailable{3480, "cannot load NIXL: {}"};

[[noreturn]] void refuse_library(const std::string& path) {
  Mln::raise(Mln::diagnostic(kUnavailable, ::dlerror())
                 .with_location(path)
                 .with_help("run `pip install --no-deps nixl-cu13==1.4.0`, and pass the path of "
                            "its `libnixl_capi.so` or add that folder to LD_LIBRARY_PATH"));
}

void* open_library(const std::string& path) {
  void* library = ::dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) refuse_library(path);
  return library;
}

}  // namespace

Api::Api(const std::string& path)
    : path_(path.empty() ? "libnixl_capi.so" : path), library_(open_library(path_)) {}

Api::Symbol Api::find(const char* name) const {
  void* address = ::dlsym(library_, (std::string("nixl_capi_") + name).c_str());
  if (address == nullptr) refuse_library(path_);
  return {address};
}

}  // namespace M::Nixl
