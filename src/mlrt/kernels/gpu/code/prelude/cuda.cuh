// What `vulkan.glsl` and GLSL itself give to a kernel, for CUDA. The kernel becomes the members of
// a struct, so that its functions see its operands.

#include <prelude/ptx.cuh>

using uint = unsigned;
using vec4 = float __attribute__((ext_vector_type(4)));
using ivec4 = int __attribute__((ext_vector_type(4)));
using uvec2 = uint __attribute__((ext_vector_type(2)));
using uvec4 = uint __attribute__((ext_vector_type(4)));

#define CONSTANT static constexpr
#define UNROLL _Pragma("unroll")
#define KEEP_LOOP _Pragma("nounroll")
#define OVERLAP_LOADS _Pragma("unroll 16")
#define UNROLL_SOME _Pragma("unroll 4")

#define READ_BINDING(index, type, name) const type* name;
#define WRITE_BINDING(index, type, name) type* name;
#define DECLARE_CONSTANT(name) int name;
#define VIEW(index, type, name, original) const type* name = reinterpret_cast<const type*>(original);

constexpr int kWordsInFlight = 8;
constexpr int kValuesInFlight = 16;
constexpr int kWarp = 32;

struct Kernel {
  BINDINGS(READ_BINDING, WRITE_BINDING)
  uint* status;
  CONSTANTS(DECLARE_CONSTANT)

  static uint floatBitsToUint(float value) { return __builtin_bit_cast(uint, value); }
  static float uintBitsToFloat(uint bits) { return __builtin_bit_cast(float, bits); }
  static float intBitsToFloat(int bits) { return __builtin_bit_cast(float, bits); }
  static int min(int a, int b) { return a < b ? a : b; }
  static int max(int a, int b) { return a < b ? b : a; }
  static int clamp(int value, int low, int high) { return min(max(value, low), high); }
  static float max(float a, float b) { return __builtin_fmaxf(a, b); }
  static vec4 max(vec4 a, vec4 b) { return __builtin_elementwise_max(a, b); }
  static float abs(float value) { return __builtin_fabsf(value); }
  static float inversesqrt(float value) { return 1 / __builtin_sqrtf(value); }
  static float exp(float value) { return power_of_two(value * 1.44269504f); }

  static vec4 vec4_of(float x, float y, float z, float w) { return vec4{x, y, z, w}; }
  static uint high_product(uint a, uint b) { return static_cast<unsigned long long>(a) * b >> 32; }

  static float pick(vec4 values, int index) {
    return choose(index & 2, choose(index & 1, values.w, values.z),
                  choose(index & 1, values.y, values.x));
  }

  // As the last digits of 2^23, since a card converts integers at an eighth of its speed.
  static float unbiased_byte(uint bits, int index, int bias) {
    return uintBitsToFloat(permute_bytes(bits, 0x4b000000, 0x7440 + index)) - (0x1p23f + bias);
  }

  static float from_half(uint bits) {
    return __builtin_bit_cast(_Float16, static_cast<unsigned short>(bits));
  }

  static uint to_half(float value) {
    return __builtin_bit_cast(unsigned short, static_cast<_Float16>(value));
  }

  SHARED vec4 reduced[kThreads / kWarp][8];

  static vec4 reduce_across_group(vec4 value, int stride, bool is_max) {
    UNROLL for (int mask = kWarp / 2; mask > 0; mask /= 2) {
      if (mask < stride) break;
      vec4 other;
      UNROLL for (int i = 0; i < 4; ++i) other[i] = shuffle_xor(value[i], mask);
      value = is_max ? max(value, other) : value + other;
    }
    const int lane = thread_index() % kWarp;
    barrier();
    if (lane < stride) reduced[thread_index() / kWarp][lane] = value;
    barrier();
    value = reduced[0][lane % stride];
    UNROLL for (int warp = 1; warp < kThreads / kWarp; ++warp) {
      const vec4 other = reduced[warp][lane % stride];
      value = is_max ? max(value, other) : value + other;
    }
    return value;
  }
