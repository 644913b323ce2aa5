#pragma once

#include <functional>
#include <span>
#include <string>

#include <mln/sdk/module.hpp>

namespace Syn::Compiler {

/// Rewrites the output of modules while the graph is built, so it costs no call at run time.
/// `PUBLISH` it, and name it in the root project's `[[hooks]]`.
struct Hook {
  /// The modules that it is for, with `*` for one segment. The manifest's `path` replaces it.
  std::string path;
  /// Returns what stands for `output`. Operators and free functions add to the module that it gets.
  std::function<Mln::Sdk::Tensor(Mln::Sdk::Module&, std::span<const Mln::Sdk::Tensor> inputs,
                                 Mln::Sdk::Tensor output)>
      forward;
};

}  // namespace Syn::Compiler
