// The operands and the building blocks of a kernel, for Vulkan 1.1 with no optional feature.

#extension GL_EXT_control_flow_attributes : require

layout(local_size_x = kThreads) in;

#define CONSTANT const
#define SHARED shared
#define UNROLL [[unroll]]
#define KEEP_LOOP [[dont_unroll]]
// Each driver knows its own device best.
#define OVERLAP_LOADS
#define UNROLL_SOME

#define READ_BINDING(index, type, name) \
  layout(binding = index, std430) readonly buffer name##_block { type name[]; };
#define WRITE_BINDING(index, type, name) \
  layout(binding = index, std430) buffer name##_block { type name[]; };
#define COUNT_BINDING(index, type, name) +1
#define DECLARE_CONSTANT(name) int name;
// The binding `original` once more, as elements of another type.
#define VIEW(index, type, name, original) READ_BINDING(index, type, name)

BINDINGS(READ_BINDING, WRITE_BINDING)
WRITE_BINDING(0 BINDINGS(COUNT_BINDING, COUNT_BINDING), uint, status)
layout(push_constant) uniform Constants { CONSTANTS(DECLARE_CONSTANT) };

// How many words of weights, or values of attention, a thread asks for before it uses the first.
const int kWordsInFlight = 4;
const int kValuesInFlight = 4;

int thread_index() { return int(gl_LocalInvocationID.x); }
int group_x() { return int(gl_WorkGroupID.x); }
int group_y() { return int(gl_WorkGroupID.y); }
int group_z() { return int(gl_WorkGroupID.z); }
int groups_x() { return int(gl_NumWorkGroups.x); }
int groups_z() { return int(gl_NumWorkGroups.z); }

// A hint that the loads so far should all be under way before any is used. Every thread must call it.
void issue_loads() {}

vec4 vec4_of(float x, float y, float z, float w) {
  return vec4(x, y, z, w);
}

// `values[index]`, for an index that is known only at run time.
float pick(vec4 values, int index) {
  return values[index];
}

uint high_product(uint a, uint b) {
  uint high;
  uint low;
  umulExtended(a, b, high, low);
  return high;
}

// Byte `index` of `bits`, less `bias`.
float unbiased_byte(uint bits, int index, int bias) {
  return float(int(bits >> 8 * index & 0xffu) - bias);
}

// The f16 in the low 16 bits.
float from_half(uint bits) {
  return unpackHalf2x16(bits).x;
}

// Rounds to nearest even, which `packHalf2x16` does not promise.
uint to_half(float value) {
  uint sign_bit = floatBitsToUint(value) >> 16 & 0x8000u;
  uint size = floatBitsToUint(value) & 0x7fffffffu;
  if (size >= 0x47800000u) return sign_bit | (size > 0x7f800000u ? 0x7e00u : 0x7c00u);
  bool is_normal = size >= 0x38800000u;
  uint digits = is_normal ? size - 0x38000000u : (size & 0x7fffffu) | 0x800000u;
  uint dropped = is_normal ? 13u : min(126u - (size >> 23), 25u);
  return sign_bit | (digits + (1u << dropped - 1u) - 1u + (digits >> dropped & 1u)) >> dropped;
}

shared vec4 reduced[kThreads];

// Leaves in `reduced[i]`, for i below `stride`, what every `stride`th of the first `count` make.
void reduce_shared(int count, int stride, bool is_max) {
  barrier();
  int thread = thread_index();
  vec4 value = reduced[thread];
  KEEP_LOOP for (int i = thread < stride ? thread + stride : count; i < count; i += stride) {
    value = is_max ? max(value, reduced[i]) : value + reduced[i];
  }
  if (thread < stride) reduced[thread] = value;
}

// The sum or the maximum over the threads whose indices differ by multiples of `stride`, which is
// 1, 2, 4 or 8. Every thread must call it. It is also a barrier.
vec4 reduce_across_group(vec4 value, int stride, bool is_max) {
  barrier();
  reduced[thread_index()] = value;
  reduce_shared(kThreads, 16, is_max);
  reduce_shared(16, stride, is_max);
  barrier();
  return reduced[thread_index() % stride];
}
