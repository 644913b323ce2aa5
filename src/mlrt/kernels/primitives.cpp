#include "mlrt/kernels/primitives.hpp"

#include <sys/auxv.h>

#include <algorithm>

#include <mln/error.hpp>

#include "base/cpu_level.hpp"
#include "mlrt/kernels/dispatch.hpp"
#include "mlrt/kernels/gpu/primitives.hpp"

namespace M::Kernels {
namespace {

constexpr Mln::Error kUnsupportedSet{3590, "this CPU cannot run the `{}` kernels"};

constexpr KernelSet kReference{&Reference::kMatMul, &Reference::kQ8, &Reference::kQ4,
                               &Reference::kAttention, &Reference::kRows};
#if defined(__x86_64__)
constexpr KernelSet kAvx2{&Avx2::kMatMul, &Avx2::kQ8, &Avx2::kQ4, &Avx2::kAttention, &Avx2::kRows};
constexpr KernelSet kAvx512{&Avx512::kMatMul, &Avx512::kQ8, &Avx512::kQ4, &Avx512::kAttention,
                            &Avx512::kRows};
#elif defined(__aarch64__)
constexpr KernelSet kNeon{&Neon::kMatMul, &Reference::kQ8, &Reference::kQ4, &Neon::kAttention,
                          &Neon::kRows};
constexpr KernelSet kNeonDotProduct{&Neon::kMatMul, &Neon::kQ8, &Neon::kQ4, &Neon::kAttention,
                                    &Neon::kRows};
#endif

// Null if this CPU cannot run them.
const KernelSet* kernels_of(InstructionSet set) {
#if defined(__x86_64__)
  if (set == InstructionSet::Avx2 && !Mln::missing_cpu_feature("x86-64-v3")) return &kAvx2;
  if (set == InstructionSet::Avx512Vnni && !Mln::missing_cpu_feature("x86-64-v4") &&
      __builtin_cpu_supports("avx512vnni")) {
    return &kAvx512;
  }
#elif defined(__aarch64__)
  if (set == InstructionSet::Neon) return &kNeon;
  if (set == InstructionSet::NeonDotProduct && (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0) {
    return &kNeonDotProduct;
  }
#endif
  return set == InstructionSet::Reference ? &kReference : nullptr;
}

}  // namespace

std::string_view name_of(InstructionSet set) {
  switch (set) {
    case InstructionSet::Reference:
      return "reference";
    case InstructionSet::Avx2:
      return "avx2";
    case InstructionSet::Avx512Vnni:
      return "avx512-vnni";
    case InstructionSet::Neon:
      return "neon";
    case InstructionSet::NeonDotProduct:
      return "neon-dotprod";
  }
  return "unknown";
}

bool is_supported(InstructionSet set) {
  return kernels_of(set) != nullptr;
}

InstructionSet best_instruction_set() {
  return *std::ranges::find_if(kInstructionSets, is_supported);
}

std::vector<KernelPrimitive> standard_primitives(InstructionSet set) {
  const KernelSet* kernels = kernels_of(set);
  if (kernels == nullptr) {
    Mln::raise(Mln::diagnostic(kUnsupportedSet, name_of(set))
                   .with_help(Mln::message("use `{}`", name_of(best_instruction_set()))));
  }
  std::vector<KernelPrimitive> all = primitives_of(*kernels);
  for (KernelPrimitive& each : all) each.gpu = Gpu::find_primitive(each.name);
  return all;
}

}  // namespace M::Kernels
