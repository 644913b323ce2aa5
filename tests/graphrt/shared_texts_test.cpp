// FlatBuffers lets many tables point to one text, which the decoder would copy for each.

#include <flatbuffers/flatbuffers.h>

#include <mlrt/graphrt.hpp>

#include "support/diagnostics.hpp"

namespace {

using Table = flatbuffers::Offset<void>;

/// A module with only `count` imports, which all share one long signature.
std::vector<std::uint8_t> module_with_imports(std::size_t count) {
  flatbuffers::FlatBufferBuilder builder;
  const auto slot = flatbuffers::FieldIndexToOffset;
  const auto name = builder.CreateString("user.function");
  const auto types = builder.CreateString("0" + std::string(10'000, 'i') + "_v");

  auto start = builder.StartTable();
  builder.AddOffset(slot(0), types);
  const Table signature = builder.EndTable(start);

  start = builder.StartTable();
  builder.AddOffset(slot(0), name);
  builder.AddOffset(slot(1), signature);
  const auto imports = builder.CreateVector(std::vector(count, Table(builder.EndTable(start))));

  start = builder.StartTable();
  builder.AddOffset(slot(6), imports);
  builder.AddElement<std::uint32_t>(slot(13), 17 << 16, 0);
  builder.FinishSizePrefixed(Table(builder.EndTable(start)), "IREE");
  return {builder.GetBufferPointer(), builder.GetBufferPointer() + builder.GetSize()};
}

TEST(Bytecode, IsRefusedWhenItsTextsAddUpToMoreThanItself) {
  EXPECT_NO_THROW(M::verify_bytecode(module_with_imports(1)));
  EXPECT_THAT([] { M::verify_bytecode(module_with_imports(10'000)); }, Testing::Raises("E3300"));
}

}  // namespace
