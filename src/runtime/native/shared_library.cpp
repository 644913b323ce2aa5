#include "runtime/native/shared_library.hpp"

#include <dlfcn.h>

#include <mln/error.hpp>

namespace Mln {
namespace {

constexpr Error kUnloadable{3800, "cannot load the native library `{}`: {}"};

}  // namespace

SharedLibrary::SharedLibrary(std::string_view name, const Package::Payload& code)
    : file_(code.bytes()) {
  code.evict();
  const std::string path = file_.library_path();
  library_.reset(::dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL));
  if (library_) return;
  std::string_view reason = ::dlerror();
  if (reason.starts_with(path + ": ")) reason.remove_prefix(path.size() + 2);
  raise(diagnostic(kUnloadable, name, reason)
            .with_help("list each library that it needs in its facet's `bundle`, those that others "
                       "need first; each must have a SONAME"));
}

void* SharedLibrary::symbol(const char* name) const {
  return ::dlsym(library_.get(), name);
}

void SharedLibrary::Close::operator()(void* library) const {
  ::dlclose(library);
}

}  // namespace Mln
