#pragma once

// What the host, the orchestration and the provider of the test application all use.

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include <mln/buffer.hpp>
#include <mln/sdk/native/serialization.hpp>

struct Record {
  std::string name;
  std::vector<std::int32_t> scores;
};

template <>
struct Mln::Sdk::Native::Return<Record> {
  static void write(Return<void>::Writer& writer, const Record& record) {
    writer.write_field(record.name);
    writer.write_field(record.scores);
  }
};

template <>
struct Mln::Sdk::Native::Argument<Record> {
  static Record read(Argument<void>::Reader& reader) {
    return {reader.read_field<std::string>(), reader.read_field<std::vector<std::int32_t>>()};
  }
};

template <typename X>
Mln::Buffer buffer_of(const X& value) {
  return Mln::Buffer(std::span<const std::byte>(Mln::Sdk::Native::serialize(value)));
}

template <typename X = std::string>
X value_of(const Mln::Buffer& buffer) {
  std::vector<std::byte> bytes(buffer.size());
  buffer.read(bytes);
  return Mln::Sdk::Native::deserialize<X>(bytes);
}
