#include <mln/error.hpp>

namespace Mln {

void raise(const Diagnostic& failure) {
  throw failure;
}

}  // namespace Mln
