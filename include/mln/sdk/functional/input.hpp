#pragma once

#include <mln/sdk/functional/source.hpp>
