#pragma once

#include <mln/sdk/functional/control.hpp>
