#include "compiler/plugin.hpp"

#include <dlfcn.h>

#include <mln/sdk/codec.hpp>
#include <syn/hook.hpp>

namespace Mln::Compiler {
namespace {

constexpr Error kUnknownExport{161, "the graph facet has no export `{}`"};
constexpr Error kCannotLoad{2001, "cannot load the graph facet: {}"};
constexpr Error kIncomplete{2002, "the {} of the export `{}` has no {}"};

void check_complete(const Syn::Package::Export& made, const std::string& symbol) {
  const auto refuse = [&](const char* noun, const char* lacking, const char* help) {
    raise(diagnostic(kIncomplete, noun, symbol, lacking).with_help(help));
  };
  if (made.module) {
    if (made.module->name.empty()) refuse("module", "name", "set `name` in its constructor");
  } else if (made.hook) {
    if (!made.hook->forward) refuse("hook", "function", "set its `forward`");
  } else if (!made.codec) {
    refuse("format", "codec", "publish `Codec::Format(YourCodec{})`");
  } else if (made.codec->name.empty()) {
    refuse("codec", "name", "set `name` in its constructor");
  }
}

}  // namespace

Syn::Package::Export make_export(const ExportName& name) {
  void* library = ::dlopen(name.plugin.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) raise(kCannotLoad, ::dlerror());
  void* function = ::dlsym(library, ("mln_package_" + name.symbol).c_str());
  if (function == nullptr) {
    raise(diagnostic(kUnknownExport, name.symbol)
              .with_help(message("add `PUBLISH({}, ...);` to its sources, or take it out of "
                                 "`exports`",
                                 name.symbol)));
  }
  Syn::Package::Export made;
  reinterpret_cast<Syn::Package::ExportFunction>(function)(made);
  check_complete(made, name.symbol);
  return made;
}

}  // namespace Mln::Compiler
