#pragma once

#include <syn/package.hpp>

#include "compiler/export_name.hpp"

namespace Mln::Compiler {

/// Constructs what `name` publishes. Its library stays loaded for the rest of the process:
/// exceptions and objects of its types may outlive any owner.
///
/// Throws E2001 if the library cannot be loaded, E161 if it has no such export, and E2002 if that
/// is empty or has no name.
[[nodiscard]] Syn::Package::Export make_export(const ExportName& name);

}  // namespace Mln::Compiler
