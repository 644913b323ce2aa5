// All that `cuda.cuh` needs of the card. Clang has these built in, so no CUDA toolkit is needed.

#define ENTRY_POINT __attribute__((global, launch_bounds(kThreads, 4)))
#define SHARED static inline __attribute__((shared))

#pragma clang force_cuda_host_device begin
#define INSTRUCTION static inline __attribute__((device, always_inline))

INSTRUCTION int thread_index() {
  const int index = __nvvm_read_ptx_sreg_tid_x();
  __builtin_assume(index < kThreads);
  return index;
}
INSTRUCTION int group_x() { return __nvvm_read_ptx_sreg_ctaid_x(); }
INSTRUCTION int group_y() { return __nvvm_read_ptx_sreg_ctaid_y(); }
INSTRUCTION int group_z() { return __nvvm_read_ptx_sreg_ctaid_z(); }
INSTRUCTION int groups_x() { return __nvvm_read_ptx_sreg_nctaid_x(); }
INSTRUCTION int groups_z() { return __nvvm_read_ptx_sreg_nctaid_z(); }

INSTRUCTION void barrier() { __syncthreads(); }

// The `value` of the thread in this warp whose index differs in the bits of `mask`.
INSTRUCTION float shuffle_xor(float value, int mask) {
  return __nvvm_shfl_sync_bfly_f32(0xffffffff, value, mask, 31);
}

// Each hexadecimal digit of `selector` chooses a byte: 0 to 3 from `low`, and 4 to 7 from `high`.
INSTRUCTION unsigned permute_bytes(unsigned low, unsigned high, unsigned selector) {
  return __nvvm_prmt(low, high, selector);
}

// Clang would turn `?:` among a vector's components into an index, and move the vector to memory.
INSTRUCTION float choose(int condition, float if_set, float if_clear) {
  float chosen;
  asm("slct.f32.s32 %0, %1, %2, %3;" : "=f"(chosen) : "f"(if_clear), "f"(if_set), "r"(-condition));
  return chosen;
}

INSTRUCTION float power_of_two(float exponent) { return __nvvm_ex2_approx_ftz_f(exponent); }

// Without it, `ptxas` saves registers by putting each load just before its use.
INSTRUCTION void issue_loads() { __nvvm_bar_warp_sync(0xffffffff); }
