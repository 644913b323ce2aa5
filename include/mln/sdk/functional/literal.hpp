#pragma once

#include <mln/sdk/functional/generators.hpp>
