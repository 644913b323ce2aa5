#pragma once

// The types of the functions that each provider here publishes, for C++.

#include <cstdint>
#include <string>
#include <utility>

#include <mln/sdk/native/serialization.hpp>

struct Point {
  float x, y;
};

using NameAndAge = std::pair<std::string, std::uint32_t>;

struct Label {
  std::string text;
};

template <>
struct Mln::Sdk::Native::Return<Label> {
  static void write(Return<void>::Writer& writer, const Label& label) { writer.write(label.text); }
};

template <>
struct Mln::Sdk::Native::Argument<Label> {
  static Label read(Argument<void>::Reader& reader) { return {reader.read<std::string>()}; }
};
