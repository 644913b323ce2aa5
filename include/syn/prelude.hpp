// The standard headers that <mln/sdk/orchestration.hpp> needs. Reading them is most of the time
// that a short source takes to compile, so `synps` precompiles this file for orchestration facets.
// A package does not include it, and its list may change.

#include <array>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <tuple>
#include <vector>
