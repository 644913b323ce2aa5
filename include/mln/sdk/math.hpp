#pragma once

// Operators and free functions on tensors, with NumPy's names, broadcasting and negative axes.
//
// They add to the module whose `graph` or `forward` is running. The last parameter of each is the
// line of the call, which errors name: leave it out.

#include <mln/sdk/math/elementwise.hpp>
#include <mln/sdk/math/folds.hpp>
#include <mln/sdk/math/shapes.hpp>
