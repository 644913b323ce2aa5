#pragma once

#include <string>
#include <string_view>

#include <mln/error.hpp>

namespace Mln {

/// `packed` lists the names that exist.
[[noreturn]] inline void refuse_asset(std::string_view name, const std::string& packed) {
  raise(diagnostic(Error{3150, "there is no asset named `{}`"}, name)
            .with_help("the packed assets are: " + packed));
}

}  // namespace Mln
