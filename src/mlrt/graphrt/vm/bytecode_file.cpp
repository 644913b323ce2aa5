#include "mlrt/graphrt/vm/bytecode_file.hpp"

#include <cstring>

#include "base/checked.hpp"
#include "mlrt/driver/flat_table.hpp"
#include "mlrt/graphrt/errors.hpp"

namespace M::GraphRT {
namespace {

constexpr std::uint32_t kBytecodeVersion = 17 << 16;  // 17.0
constexpr std::size_t kConstantAlignment = 64;
/// Far above any real module, and small enough to allocate for each context.
constexpr std::uint32_t kMaxGlobals = 1 << 22;

// Field numbers of the schema's tables.
enum ModuleField {
  kDependencies = 5,
  kImports = 6,
  kExports = 7,
  kSignatures = 8,
  kConstants = 9,
  kState = 11,
  kDescriptors = 12,
  kVersion = 13,
  kCode = 14,
};
enum DependencyField { kDependencyName, kMinimumVersion };
enum ImportField { kImportName, kImportSignature };
enum ExportField { kExportName, kExportedFunction };
enum SignatureField { kConvention, kAttributes };
enum AttributeField { kKey, kValue };
enum ConstantField { kEmbedded = 2, kExternalOffset, kExternalLength };
enum StateField { kGlobalBytes, kGlobalRefs };

struct FunctionDescriptor {
  std::uint32_t offset;
  std::uint32_t length;
  std::uint32_t requirements;
  std::uint16_t reserved;
  std::uint16_t blocks;
  std::uint16_t word_registers;
  std::uint16_t ref_registers;
};

void require(bool holds) {
  if (!holds) raise_malformed("its tables are damaged");
}

std::span<const std::uint8_t> part_of(std::span<const std::uint8_t> bytes, std::uint64_t offset,
                                      std::uint64_t length) {
  if (!Mln::in_bounds(offset, length, bytes.size())) raise_malformed("it is cut short");
  return bytes.subspan(offset, length);
}

template <typename T>
T load(std::span<const std::uint8_t> bytes, std::size_t offset) {
  T value;
  std::memcpy(&value, part_of(bytes, offset, sizeof value).data(), sizeof value);
  return value;
}

using Table = FlatTable<require>;

std::size_t zip_header_size(std::span<const std::uint8_t> file) {
  if (load<std::uint32_t>(file, 0) != 0x04034B50) return 0;
  return std::size_t{30} + load<std::uint16_t>(file, 26) + load<std::uint16_t>(file, 28);
}

std::vector<BytecodeFile::Function> read_functions(const Table& module) {
  const auto code = module.array(kCode);
  const auto descriptors = module.array(kDescriptors, sizeof(FunctionDescriptor));
  const auto signatures = module.tables(kSignatures);
  require(descriptors.size() == signatures.size() * sizeof(FunctionDescriptor));

  std::vector<BytecodeFile::Function> functions;
  std::size_t total_length = 0;
  for (const Table& signature : signatures) {
    const auto descriptor =
        load<FunctionDescriptor>(descriptors, functions.size() * sizeof(FunctionDescriptor));
    // Functions that overlapped could make a small file take very long to decode.
    total_length += descriptor.length;
    require(total_length <= code.size());
    std::string_view declaration;
    for (const Table& attribute : signature.tables(kAttributes)) {
      if (attribute.text(kKey) == "iree.abi.declaration") declaration = attribute.text(kValue);
    }
    functions.push_back({signature.text(kConvention), declaration,
                         part_of(code, descriptor.offset, descriptor.length),
                         descriptor.word_registers, descriptor.ref_registers});
  }
  return functions;
}

/// Tables that shared one long text could make a small file take much time and memory to decode.
void check_texts(const BytecodeFile& file, std::size_t room) {
  std::size_t total = 0;
  for (const auto& [name, signature] : file.imports) total += name.size() + signature.size();
  for (const auto& function : file.functions) total += function.signature.size();
  for (const auto& exported : file.exports) total += exported.name.size();
  require(total <= room);
}

}  // namespace

BytecodeFile read_bytecode_file(std::span<const std::uint8_t> file) {
  const std::size_t start = zip_header_size(file);
  if (std::memcmp(part_of(file, start + 8, 4).data(), "IREE", 4) != 0) {
    raise_malformed("it is not an IREE module");
  }
  const auto tables = part_of(file, start, std::uint64_t{4} + load<std::uint32_t>(file, start));
  require(start % 8 == 0 && tables.size() < FLATBUFFERS_MAX_BUFFER_SIZE);
  flatbuffers::Verifier verifier(tables.data(), tables.size());
  const Table module(verifier, tables.data() + 4);

  if (const auto version = module.number<std::uint32_t>(kVersion); version != kBytecodeVersion) {
    Mln::raise(Mln::diagnostic(kUnsupported, Mln::message("bytecode version {}.{}", version >> 16,
                                                          version & 0xFFFF))
                   .with_help("compile it with IREE 3.12"));
  }

  BytecodeFile result;
  result.functions = read_functions(module);
  for (const Table& dependency : module.tables(kDependencies)) {
    result.dependencies.push_back(
        {dependency.text(kDependencyName), dependency.number<std::uint32_t>(kMinimumVersion)});
  }
  for (const Table& import : module.tables(kImports)) {
    result.imports.push_back(
        {import.text(kImportName), import.table(kImportSignature).text(kConvention)});
  }
  for (const Table& exported : module.tables(kExports)) {
    const auto function = exported.number<std::uint32_t>(kExportedFunction);
    require(function < result.functions.size());
    result.exports.push_back({exported.text(kExportName), function});
  }
  check_texts(result, tables.size());
  const std::size_t external_start = Mln::round_up(start + tables.size(), kConstantAlignment);
  for (const Table& constant : module.tables(kConstants)) {
    if (constant.has(kEmbedded)) {
      result.constants.push_back(constant.array(kEmbedded));
      continue;
    }
    result.constants.push_back(part_of(part_of(file, external_start, file.size() - external_start),
                                       constant.number<std::uint64_t>(kExternalOffset),
                                       constant.number<std::uint64_t>(kExternalLength)));
  }
  if (module.has(kState)) {
    const Table state = module.table(kState);
    result.global_bytes = state.number<std::uint32_t>(kGlobalBytes);
    result.global_refs = state.number<std::uint32_t>(kGlobalRefs);
    require(result.global_bytes <= kMaxGlobals && result.global_refs <= kMaxGlobals);
  }
  return result;
}

}  // namespace M::GraphRT
