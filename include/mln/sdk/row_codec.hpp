#pragma once

#include <mln/sdk/codec.hpp>

namespace Mln::Sdk {

/// A codec that treats each row of a weight alone, a row being all at one index of the first axis.
/// Every row adds the same number of bytes to each component, in order.
///
/// The build then converts a weight of any size in little memory, on all cores: `encode` and the
/// host's `decode` get some whole rows at a time, though `weight.shape` is still that of all.
class RowCodec : public Codec {};

}  // namespace Mln::Sdk
