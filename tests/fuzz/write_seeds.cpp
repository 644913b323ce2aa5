// write_seeds <mln|serialization|state> <folder>: the seeds that come from PLeX's own writers.

#include <sodium/utils.h>

#include <cstdio>
#include <string>
#include <vector>

#include <mln/package.hpp>
#include <mln/sdk/native/serialization.hpp>
#include <mln/signing.hpp>

#include "artifact/metadata.hpp"
#include "base/atomic_file.hpp"
#include "base/npy.hpp"
#include "cases/encoding.hpp"
#include "fuzz/samples.hpp"
#include "runtime/state/saved.hpp"
#include "runtime/transfer/ticket.hpp"
#include "support/temporary_folder.hpp"

namespace Fuzz {
namespace {

using Mln::write_file;

void write_artifacts(const std::string& folder) {
  using namespace Mln::Package;
  std::vector<StoredSection> sections{{.type = SectionType::Metadata}};
  write_file(folder + "/metadata", write_metadata(sample_contents(), sections));

  Builder builder("app");
  builder.write(folder + "/empty");
  builder.add_asset("a", Payload::copy("asset"));
  builder.write(folder + "/signed");
  const Testing::TemporaryFolder secrets;
  generate_keys(secrets / "key", folder + "/key");
  sign(folder + "/signed", secrets / "key");
  builder.set_cases(Payload::copy("cases"));
  builder.write(folder + "/unsigned");
}

void write_serialized(const std::string& folder) {
  const auto write = [&](const std::string& name, Serialized kind, std::string_view bytes) {
    write_file(folder + "/" + name, static_cast<char>(kind) + std::string(bytes));
  };
  const SampleValue value{"text", Color::Red, {1.5}, {"a", ""}, {{{1, 2}, {}}}, {{7, {{2, {}}}}}};
  const auto bytes = Mln::Sdk::Native::serialize(value);
  write("value", Serialized::Value, {reinterpret_cast<const char*>(bytes.data()), bytes.size()});
  write("array", Serialized::Array, Mln::npy_header(Mln::DType::Int16, {2, 1}) + "abcd");

  using Mln::Cases::encode_cases;
  Mln::Cases::TestCase test{.title = "t", .input = "é 1.5 -2e3", .expectation = {"é 1.4 -2e3"}};
  test.expectation.absolute_tolerance = 0.5;
  write("text-cases", Serialized::Cases, text_of(encode_cases({test, {}})));
  test.tensors = {"x"};
  test.input = "12345678";
  for (const char* name : {"f32", "f16", "bf16", "i64", "i32", "i16", "i8", "u64", "u32", "u8"}) {
    test.expectation = {"12345679", Mln::parse_dtype(name)};
    write(name, Serialized::Cases, text_of(encode_cases({test})));
  }
}

void write_states(const std::string& folder) {
  const auto write_unsealed = [&](const char* name, std::string_view bytes) {
    write_file(folder + name, bytes.substr(0, bytes.size() - sizeof(Mln::Package::Hash)));
  };
  M::StateContext states;
  const auto save = [&](const char* name) {
    std::string bytes;
    Mln::SavedState(states, sample_artifacts()).write([&](std::uint64_t, Bytes piece) {
      bytes += text_of(piece);
    });
    write_unsealed(name, bytes);
  };
  save("/none");
  for (const Mln::ArtifactDigest& digest : sample_artifacts()) {
    const std::int64_t shape[] = {2, 3};
    states.open("turn", 6, Mln::owner_of(digest), shape).bytes->write(1, bytes_of("abc"));
  }
  states.open("cache", 9000);
  save("/small");
  states.open("cache", 9000).bytes->write(8990, bytes_of("end"));
  save("/sparse");

  const std::string text = Mln::Ticket{"agent", 4096, 100, "hash"}.text();
  std::vector<std::uint8_t> bytes(text.size());
  std::size_t size = 0;
  sodium_base642bin(bytes.data(), bytes.size(), text.data(), text.size(), nullptr, &size, nullptr,
                    sodium_base64_VARIANT_URLSAFE_NO_PADDING);
  write_unsealed("/ticket", text_of({bytes.data(), size}));
}

}  // namespace
}  // namespace Fuzz

int main(int count, char** words) {
  const std::string_view name = count == 3 ? words[1] : "";
  if (name == "mln") {
    Fuzz::write_artifacts(words[2]);
  } else if (name == "serialization") {
    Fuzz::write_serialized(words[2]);
  } else if (name == "state") {
    Fuzz::write_states(words[2]);
  } else {
    std::fputs("usage: write_seeds <mln|serialization|state> <folder>\n", stderr);
    return 2;
  }
}
