#pragma once

// The memory layouts through which IREE's generated CPU code is found and called: version 6 of its
// executable library (`hal/local/executable_library.h`).

#include <cstddef>
#include <cstdint>

#include <mlrt/kernel_primitive.hpp>

namespace M::Cpu::Abi {

inline constexpr std::uint32_t kVersion = 6;
inline constexpr const char* kQuerySymbol = "iree_hal_executable_library_query";
inline constexpr std::size_t kLocalMemoryPageBytes = 4096;

/// Generated code calls import `i` as `call_import(imports[i], arguments, import_contexts[i], 0)`.
struct Environment {
  const std::uint32_t* constants;
  int (*call_import)(KernelFunction function, void* arguments, void* context, void* reserved);
  const KernelFunction* imports;
  void* const* import_contexts;
  std::uint64_t processor_features[8];
};

struct DispatchState {
  std::uint32_t workgroup_size_x;
  std::uint32_t workgroup_size_y;
  std::uint16_t workgroup_size_z;
  std::uint16_t constant_count;
  std::uint32_t workgroup_count_x;
  std::uint32_t workgroup_count_y;
  std::uint16_t workgroup_count_z;
  std::uint8_t max_concurrency;
  std::uint8_t binding_count;
  const std::uint32_t* constants;
  std::uint8_t* const* bindings;
  const std::size_t* binding_lengths;
};

struct WorkgroupState {
  std::uint32_t x;
  std::uint32_t y;
  std::uint16_t z;
  std::uint16_t reserved;
  std::uint32_t processor_id;
  void* local_memory;
  std::uint32_t local_memory_size;
};

/// Runs one workgroup, and returns 0 on success.
using Function = int (*)(const Environment*, const DispatchState*, const WorkgroupState*);

struct FunctionAttributes {
  std::uint64_t flags;
  std::uint16_t local_memory_pages;
  std::uint8_t constant_count;
  std::uint8_t binding_count;
  std::uint32_t unused[13];
};
static_assert(sizeof(FunctionAttributes) == 64);

struct Header {
  std::uint32_t version;
  const char* name;
  std::uint32_t features;
  std::uint32_t sanitizer;
};

struct Library {
  const Header* header;
  std::uint32_t import_count;
  const char* const* import_names;
  std::uint32_t function_count;
  const Function* functions;
  const FunctionAttributes* attributes;
  const void* unused_before_names[2];
  const char* const* function_names;
  const void* unused_after_names[4];
  std::uint32_t constant_count;
};

/// Null if the library has no version up to `max_version`.
using QueryFunction = const Library* (*)(std::uint32_t max_version, const Environment*);

}  // namespace M::Cpu::Abi
