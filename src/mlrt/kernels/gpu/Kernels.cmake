# Compiles each GPU kernel to SPIR-V and to PTX, as the options ask, and embeds them in `mlrt_kernels`.

set(gpu_code ${CMAKE_CURRENT_LIST_DIR}/code)
set(gpu_output ${CMAKE_CURRENT_BINARY_DIR}/gpu)
file(MAKE_DIRECTORY ${gpu_output})
file(GLOB_RECURSE gpu_includes CONFIGURE_DEPENDS ${gpu_code}/*)
list(FILTER gpu_includes EXCLUDE REGEX "\\.kernel$")
if(MLN_ENABLE_VULKAN)
  find_program(PLEX_GLSLANG glslangValidator REQUIRED)
endif()
if(MLN_ENABLE_CUDA)
  find_program(PLEX_CUDA_CLANG clang++-19 REQUIRED)
endif()

# gpu_kernel(<primitive> <codec> <source>): the kernel `mln_<primitive>_<codec>_<source>`.
function(gpu_kernel primitive codec source)
  set(name mln_${primitive}_${codec}_${source})
  set(file ${gpu_code}/${source}.kernel)
  set(flags -DNAME=${name} -DPRIMITIVE_${primitive} -DCODEC_${codec})
  if(MLN_ENABLE_VULKAN)
    set(shader ${gpu_output}/${source}.comp)
    file(CONFIGURE OUTPUT ${shader} CONTENT
      "#version 450\n#extension GL_GOOGLE_include_directive : require\n#include \"${source}.kernel\"\n")
    add_custom_command(OUTPUT ${gpu_output}/${name}.spv.inc
      COMMAND ${PLEX_GLSLANG} --quiet --target-env vulkan1.1 -g0 -x -I${gpu_code} ${flags}
              ${shader} -o ${gpu_output}/${name}.spv.inc
      DEPENDS ${file} ${gpu_includes} VERBATIM)
    list(APPEND gpu_files ${gpu_output}/${name}.spv.inc)
  endif()
  if(MLN_ENABLE_CUDA)
    # With no toolkit, clang assumes a PTX version from before sm_80.
    add_custom_command(OUTPUT ${gpu_output}/${name}.ptx
      COMMAND ${PLEX_CUDA_CLANG} -x cuda --cuda-device-only -nocudainc -nocudalib
              --cuda-path=${gpu_output} --cuda-gpu-arch=sm_80 --cuda-feature=+ptx70
              -std=c++20 -O2 -fgpu-inline-threshold=100000 -Wall -Werror -S -I${gpu_code} ${flags}
              ${file} -o ${gpu_output}/${name}.ptx
      DEPENDS ${file} ${gpu_includes} VERBATIM)
    list(APPEND gpu_files ${gpu_output}/${name}.ptx)
  endif()
  set(gpu_files ${gpu_files} PARENT_SCOPE)
  set(gpu_names ${gpu_names} ${name} PARENT_SCOPE)
  # The tests compile it once more.
  set_property(TARGET mlrt_kernels APPEND PROPERTY GPU_KERNELS "${file}|${primitive}|${codec}|${name}")
endfunction()

foreach(codec f32 f16 bf16 q8 q4)
  foreach(source product_row product_band product_tiles product_unpack)
    gpu_kernel(matmul ${codec} ${source})
    gpu_kernel(linear ${codec} ${source})
  endforeach()
  gpu_kernel(embedding ${codec} embedding)
endforeach()
gpu_kernel(linear any product_finish)
foreach(codec f32 f16)
  gpu_kernel(cache_append ${codec} cache_append)
  gpu_kernel(cache_attention ${codec} cache_attention)
endforeach()
gpu_kernel(cache_attention any cache_merge)
gpu_kernel(rms_norm f32 norm)
gpu_kernel(layer_norm f32 norm)
foreach(primitive conv2d max_pool2d rotary_table rotary attention packed_attention)
  gpu_kernel(${primitive} f32 ${primitive})
endforeach()

add_custom_command(OUTPUT ${gpu_output}/compiled.cpp
  COMMAND ${CMAKE_COMMAND} "-Dnames=${gpu_names}" -Dfolder=${gpu_output}
          -Dhas_spirv=${MLN_ENABLE_VULKAN} -Dhas_ptx=${MLN_ENABLE_CUDA}
          -P ${CMAKE_CURRENT_LIST_DIR}/Embed.cmake
  DEPENDS ${gpu_files} ${CMAKE_CURRENT_LIST_DIR}/Embed.cmake VERBATIM)
target_sources(mlrt_kernels PRIVATE ${gpu_output}/compiled.cpp)
