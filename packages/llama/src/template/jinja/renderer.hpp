#pragma once

#include <cstdint>

#include "parser.hpp"
#include "text.hpp"
#include "value.hpp"

namespace Llama::Jinja {

/// Runs a parsed template. It gives what Jinja gives under Transformers' settings, or raises.
/// Each expression takes 16 steps and the weight of its value, and all may take `max_steps`.
[[nodiscard]] Text render(const Node& root, Members variables, std::uint64_t max_steps);

}  // namespace Llama::Jinja
