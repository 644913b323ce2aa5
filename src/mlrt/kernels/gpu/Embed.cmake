# Writes `compiled.cpp` in `folder`, which defines `compiled_kernels()` from the files of `names`.

foreach(name ${names})
  set(spirv {})
  set(ptx nullptr)
  if(has_spirv)
    string(APPEND arrays "const std::uint32_t ${name}[] = {\n#include \"${name}.spv.inc\"\n};\n")
    set(spirv ${name})
  endif()
  if(has_ptx)
    file(READ ${folder}/${name}.ptx ptx)
    string(REGEX REPLACE "//[^\n]*" "" ptx "${ptx}")
    string(REPLACE " \t" " " ptx "${ptx}")
    string(REPLACE "\n\t" "\n" ptx "${ptx}")
    string(REPLACE ", " "," ptx "${ptx}")
    set(ptx "R\"ptx(${ptx})ptx\"")
  endif()
  string(APPEND entries "{\"${name}\", ${spirv}, ${ptx}, kThreads},\n")
endforeach()

file(WRITE ${folder}/compiled.cpp "#include \"mlrt/kernels/gpu/compiled.hpp\"
namespace M::Kernels::Gpu {
namespace {
${arrays}
const GpuKernel kKernels[] = {
${entries}};
}
std::span<const GpuKernel> compiled_kernels() { return kKernels; }
}
")
