#pragma once

#include <mln/sdk/functional/contraction.hpp>
