#pragma once

#include <mln/sdk/functional/reduction.hpp>
