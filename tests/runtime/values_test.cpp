// Buffers, serialization, and the layouts that other code depends on.

#include <array>
#include <tuple>

#include <mln/sdk/driver/module.hpp>

#include "runtime/app_fixture.hpp"

namespace {

/// A type of the user's, with a fixed size.
struct Level {
  std::uint8_t value;
  bool operator==(const Level&) const = default;
};

/// One that only the host knows. It travels as decimal text.
struct Decimal {
  int value;
};

}  // namespace

template <>
struct Mln::Sdk::Native::Return<Level> {
  static constexpr std::size_t fixed_size = 1;
  static void write(Return<void>::Writer& writer, Level level) { writer.write(level.value); }
};

template <>
struct Mln::Sdk::Native::Argument<Level> {
  static Level read(Argument<void>::Reader& reader) { return {reader.read<std::uint8_t>()}; }
};

template <>
struct Mln::Runtime::Argument<Decimal> {
  using Writer = Sdk::Native::Return<void>::Writer;
  static void write(Writer& writer, Decimal number) { writer.write(std::to_string(number.value)); }
};

template <>
struct Mln::Runtime::Return<Decimal> {
  using Reader = Sdk::Native::Argument<void>::Reader;
  static Decimal read(Reader& reader) { return {std::stoi(reader.read<std::string>())}; }
};

namespace Testing {
namespace {

using Mln::Buffer;
using Mln::Sdk::Native::deserialize;
using Mln::Sdk::Native::serialize;
using namespace std::string_literals;

template <typename X>
X parse(std::string_view bytes) {
  return deserialize<X>(std::as_bytes(std::span(bytes)));
}

template <typename X>
void expect_encoding(const X& value, const std::string& bytes) {
  EXPECT_EQ(deserialize<std::string>(serialize(value)), bytes);
  EXPECT_EQ(parse<X>(bytes), value);
}

TEST(Buffer, StartsZeroedAndClonesApart) {
  Buffer buffer(3, {1, 3});
  buffer.write_byte(1, 'x');
  const Buffer clone = buffer.clone();
  buffer.write_byte(1, 'y');
  EXPECT_EQ(value_of(clone), "\0x\0"s);
  EXPECT_THAT(clone.shape(), ::testing::ElementsAre(1, 3));
  EXPECT_EQ(value_of(Buffer().clone()), "");
}

TEST(Buffer, RefusesWhatLiesOutsideIt) {
  Buffer buffer("abc");
  std::array<std::byte, 2> two{};
  EXPECT_THAT([&] { buffer.read(2, two); }, Raises("E1101", "2 bytes at offset 2"));
  EXPECT_THAT([&] { buffer.write(SIZE_MAX, two); }, Raises("E1101"));
  EXPECT_THAT([] { return Buffer().byte_at(0); }, Raises("E1101"));
  EXPECT_THAT([] { return Buffer(4, {-1}); }, Raises("E1103"));
  EXPECT_THAT([] { return Buffer(SIZE_MAX); }, Raises("E3510"));
}

TEST(Serialization, HasTheDocumentedEncoding) {
  expect_encoding(std::int32_t{-2}, "\xfe\xff\xff\xff");
  expect_encoding(1.0F, "\0\0\x80\x3f"s);
  expect_encoding(std::vector<std::uint16_t>{1, 258}, "\1\0\2\1"s);
  expect_encoding(std::vector<std::string>{"a", ""}, "\2\0\0\0\1\0\0\0a\0\0\0\0"s);
  expect_encoding(std::pair<std::string, std::uint8_t>{"xy", 7}, "\2\0\0\0xy\1\0\0\0\7"s);
  expect_encoding(std::array<std::uint8_t, 2>{5, 6}, "\1\0\0\0\5\1\0\0\0\6"s);
  expect_encoding(std::array{std::byte{5}}, "\1\0\0\0\5"s);
  expect_encoding(std::tuple<>{}, "");
  enum class Color : std::uint16_t { Red = 258 };
  expect_encoding(Color::Red, "\2\1");
  expect_encoding(std::vector<std::vector<std::int8_t>>{{1, 2}}, "\1\0\0\0\2\0\0\0\1\2"s);
  expect_encoding(std::vector<Level>{{7}, {8}}, "\7\10");
}

TEST_F(App, TheHostMayHaveTraitsOfItsOwn) {
  std::vector<int> tails;
  session.invoke("wasm.tails", Decimal{123}, [&](Decimal tail) { tails.push_back(tail.value); });
  EXPECT_THAT(tails, ::testing::ElementsAre(123, 23, 3));
}

TEST(DriverModule, HasTheLayoutOfVersion3) {
  using namespace Mln::Sdk::Driver;
  EXPECT_EQ(AbiVersion, 3U);
  EXPECT_THAT(
      (std::array{offsetof(Module, load), offsetof(Module, invoke), offsetof(Module, options),
                  sizeof(Module), offsetof(Setting, integer), sizeof(Setting), sizeof(Option),
                  offsetof(Function, binding_count), sizeof(Binding)}),
      ::testing::ElementsAre(24, 56, 72, 88, 16, 40, 16, 10, 16));
}

TEST(Serialization, RefusesShortAndLeftoverInput) {
  EXPECT_THAT([] { return parse<std::int32_t>("abc"); }, Raises("E3810"));
  EXPECT_THAT([] { return parse<std::int32_t>("abcde"); }, Raises("E3811"));
  EXPECT_THAT([] { return parse<std::vector<std::int16_t>>("abc"); }, Raises("E3810"));
  EXPECT_THAT([] { return parse<std::vector<std::string>>("\xff\xff\xff\xff"); }, Raises("E3810"));
  EXPECT_THAT([] { return parse<std::tuple<std::uint8_t>>("\2\0\0\0xy"s); }, Raises("E3811"));
}

}  // namespace
}  // namespace Testing
