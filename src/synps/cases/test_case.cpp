#include "synps/cases/test_case.hpp"

#include <bit>
#include <cmath>
#include <set>

#include "base/half.hpp"
#include "base/mapped_file.hpp"
#include "synps/files.hpp"
#include "synps/manifest/manifest.hpp"
#include "synps/manifest/source.hpp"

namespace Synps {
namespace {

namespace fs = std::filesystem;
using Kind = Value::Kind;
using Mln::DType;

std::uint64_t float_bits(const Value& value, DType dtype) {
  if (value.kind != Kind::Float && value.kind != Kind::Integer) {
    value.place.fail(diagnostic(kWrongType, value.path(), "numbers", value.description()));
  }
  const auto number = static_cast<float>(value.real);
  if (dtype == DType::Float16) return Mln::float_to_f16(number);
  const auto bits = std::bit_cast<std::uint32_t>(number);
  // To the nearest bf16, and on a tie to the even one.
  return dtype == DType::Float32 ? bits : (bits + 0x7FFF + ((bits >> 16) & 1)) >> 16;
}

std::uint64_t bits_of(const Value& value, DType dtype) {
  if (Mln::is_floating_point(dtype)) return float_bits(value, dtype);
  return dtype == DType::Bool ? value.boolean() : value.integer();
}

/// Appends the elements of arrays, nested to any depth, in order.
void encode(const Value& array, DType dtype, std::string& bytes) {
  const std::size_t size = Mln::bit_width(dtype) / 8;
  for (const Value& value : array.array()) {
    if (value.kind == Kind::Array) {
      encode(value, dtype, bytes);
      continue;
    }
    const std::uint64_t bits = bits_of(value, dtype);
    bytes.append(reinterpret_cast<const char*>(&bits), size);
    const long double stored = decode_element(&bytes[bytes.size() - size], dtype);
    if (Mln::is_floating_point(dtype) ? std::isfinite(value.real) && !std::isfinite(stored)
                                      : stored != value.whole) {
      value.reject(message("has {}, which does not fit `{}`", value.text, dtype));
    }
  }
}

/// Reads a string, `{ file, dtype }` or `{ values, dtype }`.
Expectation read_data(const Value& value, const fs::path& folder) {
  if (value.kind == Kind::String) return {value.text};
  if (value.kind != Kind::Table) {
    value.place.fail(
        diagnostic(kWrongType, value.path(), "a string or a table", value.description()),
        "write numbers as `{ dtype = \"f32\", values = [...] }`");
  }
  value.check_keys({"file", "values", "dtype"});
  const Value* file = value.find("file");
  if ((file != nullptr) == (value.find("values") != nullptr)) {
    value.reject("needs exactly one of `file` and `values`");
  }
  Expectation data;
  if (file == nullptr || value.find("dtype") != nullptr) {
    data.dtype = Mln::parse_dtype(value.require("dtype").one_of(
        {"f32", "f16", "bf16", "i64", "i32", "i16", "i8", "u64", "u32", "u8", "bool"}));
  }
  if (file == nullptr) {
    encode(value.require("values"), *data.dtype, data.bytes);
    return data;
  }
  const fs::path path = path_in(folder, expand(*file));
  if (!fs::is_regular_file(path)) {
    file->place.fail(diagnostic(kAbsentPath, path), "`file` is relative to the case's own file");
  }
  data.bytes = Mln::MappedFile(path).text();
  if (data.dtype && data.bytes.size() % (Mln::bit_width(*data.dtype) / 8) != 0) {
    file->reject(
        message("has {} bytes, which is no whole number of `{}`", data.bytes.size(), *data.dtype));
  }
  return data;
}

double read_tolerance(const Value& table, std::string_view key) {
  const Value* value = table.find(key);
  if (value == nullptr) return 0;
  const bool is_number = value->kind == Kind::Float || value->kind == Kind::Integer;
  if (!is_number || !std::isfinite(value->real) || value->real < 0) {
    value->reject("must be a number, 0 or more");
  }
  if (table.find("output") == nullptr) value->reject("applies only to `output`", "remove it");
  return value->real;
}

TestCase read_case(const Value& table, const fs::path& folder) {
  table.check_keys(
      {"name", "entry", "input", "output", "contains", "error", "tolerance", "relative_tolerance"});
  TestCase test;
  if (const Value* entry = table.find("entry")) test.entry = entry->string();
  if (const Value* input = table.find("input")) test.input = read_data(*input, folder).bytes;
  const Value* expected = nullptr;
  for (const Value& value : table.members) {
    if (value.key != "output" && value.key != "contains" && value.key != "error") continue;
    if (expected != nullptr) {
      value.reject(message("does not go with `{}`", expected->key), "make it a case of its own");
    }
    expected = &value;
  }
  if (expected == nullptr) {
    table.place.fail(diagnostic(kMissingKey, "a case", "output"), "or else `contains` or `error`");
  }
  test.place = expected->place;
  if (expected->key == "output") {
    test.expectation = read_data(*expected, folder);
  } else {
    if (expected->string().empty()) expected->reject("is empty, so anything would pass");
    test.expects = expected->key == "error" ? TestCase::Expects::Failure : TestCase::Expects::Part;
    test.expectation.bytes = expected->text;
  }
  test.expectation.absolute_tolerance = read_tolerance(table, "tolerance");
  test.expectation.relative_tolerance = read_tolerance(table, "relative_tolerance");
  return test;
}

}  // namespace

std::vector<TestCase> read_cases(const fs::path& folder, const fs::path& project) {
  std::vector<TestCase> cases;
  for (const fs::path& file : files_below(folder)) {
    if (file.extension() != ".toml" || file.filename() == kManifestName) continue;
    const std::string shown = file.lexically_relative(project);
    const Value document = read_toml(file, shown);
    document.check_keys({"case"});
    const Value& tables = document.require("case");
    if (tables.kind == Kind::Table) tables.reject("is not an array", "write `[[case]]`");
    std::set<std::string> names;
    for (const Value& table : tables.array()) {
      const Value* given = table.find("name");
      const std::string name =
          given != nullptr ? given->string() : std::to_string(names.size() + 1);
      if (!names.insert(name).second) table.reject(message("has two cases named `{}`", name));
      cases.push_back(read_case(table, file.parent_path()));
      cases.back().title = shown + ": " + name;
    }
  }
  return cases;
}

}  // namespace Synps
