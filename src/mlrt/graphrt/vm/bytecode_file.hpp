#pragma once

// The container of a `.vmfb`: an optional zip header, a size-prefixed FlatBuffer (IREE's
// `schemas/bytecode_module_def.fbs`), and then the large constants.

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace M::GraphRT {

/// Views of the file's bytes, all checked to lie inside it.
struct BytecodeFile {
  struct Dependency {
    std::string_view name;
    std::uint32_t minimum_version;
  };
  struct Import {
    std::string_view name;
    std::string_view signature;
  };
  struct Function {
    std::string_view signature;
    std::string_view declaration;  ///< How an export looked in the source; may be empty.
    std::span<const std::uint8_t> code;
    std::uint16_t word_registers;
    std::uint16_t ref_registers;
  };
  struct Export {
    std::string_view name;
    std::uint32_t function;
  };

  std::vector<Dependency> dependencies;
  std::vector<Import> imports;
  std::vector<Function> functions;
  std::vector<Export> exports;
  std::vector<std::span<const std::uint8_t>> constants;
  std::uint32_t global_bytes = 0;
  std::uint32_t global_refs = 0;
};

/// Safe on any bytes. Throws E3300, or E3301 for another version of the format.
[[nodiscard]] BytecodeFile read_bytecode_file(std::span<const std::uint8_t> file);

}  // namespace M::GraphRT
