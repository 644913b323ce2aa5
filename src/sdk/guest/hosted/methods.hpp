#pragma once

#include <vector>

#include <mln/sdk/native/entrypoint.hpp>

namespace Mln::Sdk::Native::Detail {

/// What ENTRYPOINT and ENTRYPOINTS have exported. It changes only while the module is initialized.
/// Two methods have one name only if their types differ, which the Runtime refuses.
[[nodiscard]] std::vector<Method>& exported_methods();

/// The body of `export_methods`, which each library defines beside its exports so that a use of
/// the macros links those in.
void add_methods(std::initializer_list<Method> methods);

}  // namespace Mln::Sdk::Native::Detail
