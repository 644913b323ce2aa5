#pragma once

#include <mln/sdk/functional/indexing.hpp>
