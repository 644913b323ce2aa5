#pragma once

#include <mln/sdk/functional/layout.hpp>
