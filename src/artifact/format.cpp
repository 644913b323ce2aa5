#include "artifact/format.hpp"

#include <cstddef>

namespace Mln::Package {

std::string_view section_type_name(SectionType type) {
  switch (type) {
    case SectionType::Metadata:
      return "metadata";
    case SectionType::Bytecode:
      return "bytecode";
    case SectionType::Weights:
      return "weights";
    case SectionType::Wasm:
      return "wasm";
    case SectionType::PrecompiledWasm:
      return "precompiled-wasm";
    case SectionType::Provider:
      return "provider";
    case SectionType::Library:
      return "library";
    case SectionType::Asset:
      return "asset";
    case SectionType::Driver:
      return "driver";
    case SectionType::Signature:
      return "signature";
    case SectionType::Cases:
      return "cases";
  }
  return {};
}

Hash table_hash(const Header& header, std::span<const SectionEntry> table) {
  Hasher hasher;
  hasher.add(raw_bytes(std::span(&header, 1)).first(offsetof(Header, hash)));
  hasher.add(raw_bytes(table));
  return hasher.finish();
}

}  // namespace Mln::Package
