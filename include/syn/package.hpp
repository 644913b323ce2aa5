// Graph exports. The macro is outside the include guard, because of this header and
// <mln/sdk/native.hpp> the later one defines PUBLISH.

#ifndef SYN_PACKAGE_HPP
#define SYN_PACKAGE_HPP

#include <memory>
#include <type_traits>

#include <mln/sdk/module.hpp>

namespace Mln::Sdk {
class Codec;
}

namespace Syn::Compiler {
struct Hook;
}

namespace Syn::Package {

/// Receives what a `PUBLISH` makes, as one of its members.
struct Export {
  template <typename Published>
  void set(Published* published) {
    if constexpr (std::is_convertible_v<Published*, Mln::Sdk::Module*>) {
      module.reset(published);
    } else if constexpr (std::is_convertible_v<Published*, Compiler::Hook*>) {
      hook = std::shared_ptr<Published>(published);
    } else if constexpr (std::is_convertible_v<Published*, Mln::Sdk::Codec*>) {
      codec = std::shared_ptr<Published>(published);
    } else if constexpr (requires(Mln::Sdk::Codec* held) { held = published->get(); }) {
      codec = {std::shared_ptr<Published>(published), published->get()};
    } else {
      static_assert(sizeof(Published) == 0, "PUBLISH takes a Module, a Codec::Format or a Hook");
    }
  }

  std::unique_ptr<Mln::Sdk::Module> module;
  std::shared_ptr<Mln::Sdk::Codec> codec;
  std::shared_ptr<Compiler::Hook> hook;
};

using ExportFunction = void (*)(Export&);

}  // namespace Syn::Package

#endif

/// `PUBLISH(symbol, Type{...});` exports a root module, a codec (<mln/sdk/codec.hpp>) or a hook
/// (<syn/hook.hpp>). List `symbol` in the facet's `exports`.
#undef PUBLISH
#define PUBLISH(symbol, ...)                                                   \
  extern "C" __attribute__((visibility("default"))) void mln_package_##symbol( \
      ::Syn::Package::Export& mln_export) {                                    \
    mln_export.set(new auto(__VA_ARGS__));                                     \
  }                                                                            \
  static_assert(true)
