#pragma once

#include <mln/sdk/functional/convolution.hpp>
