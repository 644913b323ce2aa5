#include "synps/cases/case_files.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <set>

#include "base/half.hpp"
#include "base/mapped_file.hpp"
#include "base/npy.hpp"
#include "synps/files.hpp"
#include "synps/manifest/manifest.hpp"
#include "synps/manifest/source.hpp"

namespace Synps {
namespace {

namespace fs = std::filesystem;
using Kind = Value::Kind;
using Mln::DType;
using Mln::Cases::decode_element;
using Mln::Cases::Expectation;
using Mln::Cases::TestCase;

constexpr std::array<std::string_view, 4> kOutcomes{"output", "starts_with", "contains", "error"};

std::uint64_t float_bits(const Value& value, DType dtype) {
  if (value.kind != Kind::Float && value.kind != Kind::Integer) {
    value.place.fail(diagnostic(kWrongType, value.path(), "numbers", value.description()));
  }
  const auto number = static_cast<float>(value.real);
  if (dtype == DType::Float16) return Mln::float_to_f16(number);
  if (dtype == DType::BFloat16) return Mln::float_to_bf16(number);
  return std::bit_cast<std::uint32_t>(number);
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

/// The extents of nested arrays.
std::vector<std::int64_t> shape_of(const Value& value) {
  if (value.kind != Kind::Array) return {};
  std::vector<std::int64_t> shape;
  for (const Value& row : value.members) {
    std::vector<std::int64_t> own = shape_of(row);
    if (&row != value.members.data() && own != shape) row.reject("has rows of different shapes");
    shape = std::move(own);
  }
  shape.insert(shape.begin(), std::ssize(value.members));
  return shape;
}

/// Reads `{ values, dtype }`, or `{ file }` that names a `.npy` file. Returns such a file.
std::string read_tensor(const Value& value, const fs::path& folder) {
  const Expectation data = read_data(value, folder);
  if (const Value* values = value.kind == Kind::Table ? value.find("values") : nullptr) {
    return Mln::npy_header(*data.dtype, shape_of(*values)) + data.bytes;
  }
  if (value.kind != Kind::Table || data.dtype) {
    value.reject("has no shape", "write `{ dtype, values }`, or `{ file }` with a `.npy` file");
  }
  return data.bytes;
}

/// The elements that a graph's result must have.
Expectation read_result(const Value& value, const fs::path& folder) {
  Expectation data = read_data(value, folder);
  if (data.dtype) return data;
  const std::string file = read_tensor(value, folder);
  Mln::NpyArray array = Mln::parse_npy(file, value.require("file").text);
  if (!array.dtype) value.reject(message("is {}, which no graph gives", array.type_name));
  return {std::move(array.elements), array.dtype};
}

void read_input(const Value& table, const fs::path& folder, TestCase& test) {
  const Value* input = table.find("input");
  if (input != nullptr) test.input = read_data(*input, folder).bytes;
  if (const Value* tensors = table.find("tensors")) {
    for (const char* key : {"input", "contains"}) {
      if (const Value* other = table.find(key)) other->reject("does not go with `tensors`");
    }
    test.tensors.emplace();
    for (const Value& each : tensors->array()) test.tensors->push_back(read_tensor(each, folder));
  }
  if (const Value* result = table.find("result")) {
    if (!test.tensors) result->reject("applies only to `tensors`", "remove it");
    if (result->integer() < 0) result->reject("must be 0 or more");
    test.result = result->integer();
  }
}

double read_tolerance(const Value& table, std::string_view key) {
  const Value* value = table.find(key);
  if (value == nullptr) return 0;
  const bool is_number = value->kind == Kind::Float || value->kind == Kind::Integer;
  if (!is_number || !std::isfinite(value->real) || value->real < 0) {
    value->reject("must be a number, 0 or more");
  }
  if (table.find("output") == nullptr && table.find("starts_with") == nullptr) {
    value->reject("applies only to `output` and `starts_with`", "remove it");
  }
  return value->real;
}

WrittenCase read_case(const Value& table, const fs::path& folder) {
  table.check_keys({"name", "entry", "input", "tensors", "result", "output", "starts_with",
                    "contains", "error", "tolerance", "relative_tolerance", "pack"});
  TestCase test;
  if (const Value* entry = table.find("entry")) test.entry = entry->string();
  read_input(table, folder, test);
  const Value* expected = nullptr;
  for (const Value& value : table.members) {
    if (std::ranges::count(kOutcomes, value.key) == 0) continue;
    if (expected != nullptr) {
      value.reject(message("does not go with `{}`", expected->key), "make it a case of its own");
    }
    expected = &value;
  }
  if (expected == nullptr) {
    table.place.fail(diagnostic(kMissingKey, "a case", "output"),
                     "or else `starts_with`, `contains` or `error`");
  }
  if (expected->key == "output" || expected->key == "starts_with") {
    test.expectation = (test.tensors ? read_result : read_data)(*expected, folder);
  } else {
    test.expects = expected->key == "error" ? TestCase::Expects::Failure : TestCase::Expects::Part;
    test.expectation.bytes = expected->string();
  }
  test.expectation.is_start = expected->key == "starts_with";
  if (expected->key != "output" && test.expectation.bytes.empty()) {
    expected->reject("is empty, so anything would pass");
  }
  test.expectation.absolute_tolerance = read_tolerance(table, "tolerance");
  test.expectation.relative_tolerance = read_tolerance(table, "relative_tolerance");
  const Value* pack = table.find("pack");
  return {std::move(test), expected->place, pack == nullptr || pack->boolean()};
}

}  // namespace

std::vector<WrittenCase> read_cases(const fs::path& folder, const fs::path& project) {
  std::vector<WrittenCase> cases;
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
      cases.back().test.title = shown + ": " + name;
    }
  }
  return cases;
}

}  // namespace Synps
