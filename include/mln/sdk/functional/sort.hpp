#pragma once

#include <mln/sdk/functional/ordering.hpp>
