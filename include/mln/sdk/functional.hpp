#pragma once

// Every operation, for `operations.insert<Functional::Op>(...)`. Where StableHLO has an operation
// of the same name, it has that meaning.

#include <mln/sdk/functional/causal_conv1d.hpp>
#include <mln/sdk/functional/contraction.hpp>
#include <mln/sdk/functional/control.hpp>
#include <mln/sdk/functional/convolution.hpp>
#include <mln/sdk/functional/elementwise.hpp>
#include <mln/sdk/functional/gated_delta_rule.hpp>
#include <mln/sdk/functional/generators.hpp>
#include <mln/sdk/functional/hostprimitive.hpp>
#include <mln/sdk/functional/indexing.hpp>
#include <mln/sdk/functional/layout.hpp>
#include <mln/sdk/functional/linear_algebra.hpp>
#include <mln/sdk/functional/normalization.hpp>
#include <mln/sdk/functional/ordering.hpp>
#include <mln/sdk/functional/packedattention.hpp>
#include <mln/sdk/functional/reduction.hpp>
#include <mln/sdk/functional/source.hpp>
#include <mln/sdk/functional/transformer.hpp>
