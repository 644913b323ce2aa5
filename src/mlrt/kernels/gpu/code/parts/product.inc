// Begins a kernel of `mln_matmul_*` or `mln_linear_*`.

#ifdef PRIMITIVE_linear
#define BINDINGS(READ, WRITE)                                         \
  READ(0, float, source) READ(1, uvec4, weights) READ(2, float, bias) \
  READ(3, float, residual) WRITE(4, float, result) WRITE(5, float, scratch)
#define CONSTANTS(INT) \
  INT(rows) INT(outputs) INT(inputs) INT(has_bias) INT(has_gelu) INT(has_residual)
#else
#define BINDINGS(READ, WRITE) \
  READ(0, float, source) READ(1, uvec4, weights) WRITE(2, float, result) WRITE(3, float, scratch)
#define CONSTANTS(INT) INT(rows) INT(outputs) INT(inputs)
#endif
#include "begin.inc"

// With the error function of Abramowitz and Stegun's 7.1.26, which is within 1.5e-7.
float gelu(float x) {
  float t = 1.0f / (1.0f + 0.3275911f * 0.70710678f * abs(x));
  float series = 1.421413741f + t * (-1.453152027f + t * 1.061405429f);
  series = t * (0.254829592f + t * (-0.284496736f + t * series));
  float tail = 0.5f * series * exp(-0.5f * x * x);
  return x * (x < 0.0f ? tail : 1.0f - tail);
}

void store_sum(int row, int column, float sum) {
  if (row >= rows || column >= outputs) return;
#ifdef PRIMITIVE_linear
  if (has_bias != 0) sum += bias[column];
  if (has_gelu != 0) sum = gelu(sum);
  if (has_residual != 0) sum += residual[row * outputs + column];
#endif
  result[row * outputs + column] = sum;
}
