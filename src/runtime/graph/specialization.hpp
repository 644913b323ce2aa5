#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include <mln/package.hpp>

#include "runtime/services.hpp"

namespace Mln {

struct Specialization {
  std::size_t index;                              ///< Into the graph's signatures.
  std::vector<std::vector<std::int64_t>> shapes;  ///< Of the inputs, with every extent known.
};

/// The first signature of `graph` that `inputs` fit. A Buffer with a shape must agree with it; for
/// one without, one dynamic extent is inferred from its size.
///
/// Throws Diagnostic E3118, which shows the inputs and every signature.
[[nodiscard]] Specialization choose_specialization(const Package::Graph& graph, BufferList inputs);

}  // namespace Mln
