#include "mlrt/kernels/simd/attention.hpp"

#include "mlrt/kernels/avx512/vector.hpp"

namespace M::Kernels::Avx512 {

constinit const AttentionKernels kAttention{
    {Simd::store_in_cache<Vector, float>, Simd::attend<Vector, float>},
    {Simd::store_in_cache<Vector, Half>, Simd::attend<Vector, Half>}};

}  // namespace M::Kernels::Avx512
