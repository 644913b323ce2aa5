#pragma once

#include <mln/sdk/functional/normalization.hpp>
