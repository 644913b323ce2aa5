// Graph exports. The macro is outside the include guard, because of this header and
// <mln/sdk/native.hpp> the later one defines PUBLISH.

#ifndef SYN_PACKAGE_HPP
#define SYN_PACKAGE_HPP

#include <memory>

#include <mln/sdk/module.hpp>

namespace Syn::Package {

/// Receives what a `PUBLISH` makes.
struct Export {
  void set(Mln::Sdk::Module* published) { module.reset(published); }

  std::unique_ptr<Mln::Sdk::Module> module;
};

using ExportFunction = void (*)(Export&);

}  // namespace Syn::Package

#endif

/// `PUBLISH(symbol, Type{...});` exports a root module. List `symbol` in the facet's `exports`.
#undef PUBLISH
#define PUBLISH(symbol, ...)                                                   \
  extern "C" __attribute__((visibility("default"))) void mln_package_##symbol( \
      ::Syn::Package::Export& mln_export) {                                    \
    mln_export.set(new auto(__VA_ARGS__));                                     \
  }                                                                            \
  static_assert(true)
