// Takes the place of the kernels' own `prelude/ptx.cuh`, so that their CUDA source runs on the host.
// Each instruction does what the PTX manual says.

#define ENTRY_POINT
#define SHARED static inline
// Each kernel's struct has the same name, and one library has them all.
#define JOIN(a, b) a##b
#define STRUCT_OF(name) JOIN(name, _struct)
#define Kernel STRUCT_OF(NAME)

int thread_index();
int group_along(int axis);
int groups_along(int axis);
void barrier();
float shuffle_xor(float value, int mask);

inline int group_x() { return group_along(0); }
inline int group_y() { return group_along(1); }
inline int group_z() { return group_along(2); }
inline int groups_x() { return groups_along(0); }
inline int groups_z() { return groups_along(2); }

inline unsigned permute_bytes(unsigned low, unsigned high, unsigned selector) {
  const unsigned long long bytes = static_cast<unsigned long long>(high) << 32 | low;
  unsigned result = 0;
  for (int i = 0; i < 4; ++i) result |= (bytes >> 8 * (selector >> 4 * i & 7) & 0xff) << 8 * i;
  return result;
}

inline float choose(int condition, float if_set, float if_clear) {
  return -condition >= 0 ? if_clear : if_set;
}

inline float power_of_two(float exponent) { return __builtin_exp2f(exponent); }
inline void issue_loads() {}
