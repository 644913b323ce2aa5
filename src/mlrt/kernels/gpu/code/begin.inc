// A kernel is written in what GLSL and CUDA C++ have in common. It defines its operands,
//
//     #define BINDINGS(READ, WRITE) READ(0, float, source) WRITE(1, float, result) ...
//     #define CONSTANTS(INT) INT(rows) ...
//
// and then has its variables, its functions and `run()` between this file and `end.inc`. Each thread
// has its own copy of a variable that is not `SHARED`.

#include "sizes.h"
#ifdef VULKAN
#include "prelude/vulkan.glsl"
#else
#include "prelude/cuda.cuh"
#endif

// Workgroups are numbered along x and y, since one axis has only 65,535. Some may be left over.
int group_index() {
  return group_y() * groups_x() + group_x();
}

// For a kernel whose threads do not work together.
int item_index() {
  return group_index() * kThreads + thread_index();
}

int blocks_of(int count, int block) {
  return (count + block - 1) / block;
}

vec4 splat(float value) {
  return vec4_of(value, value, value, value);
}

// Shader compilers may assume that no float is NaN, so this asks its bits.
bool is_nan(float value) {
  return (floatBitsToUint(value) & 0x7fffffffu) > 0x7f800000u;
}

float max_or_nan(float a, float b) {
  return is_nan(a) ? a : (is_nan(b) ? b : max(a, b));
}

vec4 sum_across_group(vec4 value, int stride) {
  return reduce_across_group(value, stride, false);
}

vec4 max_across_group(vec4 value) {
  return reduce_across_group(value, 1, true);
}
