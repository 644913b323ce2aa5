#include "compiler/plugin.hpp"

#include <dlfcn.h>

#include <syn/package.hpp>

namespace Mln::Compiler {
namespace {

constexpr Error kUnknownExport{161, "the graph facet has no export `{}`"};
constexpr Error kCannotLoad{2001, "cannot load the graph facet: {}"};
constexpr Error kUnnamed{2002, "the module of the export `{}` has no name"};

}  // namespace

Plugin::Plugin(const std::string& path) : library_(::dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL)) {
  if (library_ == nullptr) raise(kCannotLoad, ::dlerror());
}

std::unique_ptr<Sdk::Module> Plugin::make_module(const std::string& symbol) const {
  void* function = ::dlsym(library_, ("mln_package_" + symbol).c_str());
  if (function == nullptr) {
    raise(diagnostic(kUnknownExport, symbol)
              .with_help(message("add `PUBLISH({}, ...);` to its sources, or take it out of "
                                 "`exports`",
                                 symbol)));
  }
  Syn::Package::Export published;
  reinterpret_cast<Syn::Package::ExportFunction>(function)(published);
  if (published.module->name.empty()) {
    raise(diagnostic(kUnnamed, symbol).with_help("set `name` in the module's constructor"));
  }
  return std::move(published.module);
}

}  // namespace Mln::Compiler
