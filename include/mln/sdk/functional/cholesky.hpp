#pragma once

#include <mln/sdk/functional/linear_algebra.hpp>
