#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "place.hpp"
#include "text.hpp"

namespace Llama::Jinja {

/// A Python value, as a template sees it. Copies share their contents.
class Value {
 public:
  /// Only a Namespace may change after it is made.
  enum class Kind { Undefined, None, Boolean, Integer, String, List, Mapping, Namespace, Function };
  struct Member;

  Value() = default;
  /// `name` is what was looked for.
  [[nodiscard]] static Value undefined(std::string_view name);
  [[nodiscard]] static Value none();
  [[nodiscard]] static Value boolean(bool value);
  [[nodiscard]] static Value integer(std::int64_t value);
  [[nodiscard]] static Value string(Text value);
  [[nodiscard]] static Value string(std::string_view value) { return string(Text(value)); }
  [[nodiscard]] static Value list(std::vector<Value> elements);
  [[nodiscard]] static Value mapping(std::vector<Member> members, Kind kind = Kind::Mapping);
  [[nodiscard]] static Value function(std::string_view name);

  [[nodiscard]] bool is(Kind kind) const { return kind_ == kind; }
  [[nodiscard]] bool is_number() const { return is(Kind::Integer) || is(Kind::Boolean); }
  [[nodiscard]] bool is_true() const;
  [[nodiscard]] bool equals(const Value& other) const;

  /// What going through it costs: the bytes and the values inside it, at every depth. Nothing goes
  /// through a namespace.
  [[nodiscard]] std::uint64_t weight() const;

  /// Fails for a namespace, so that no value can come to hold itself.
  void check_storable(Place place) const;

  /// Such as `a string`, for messages.
  [[nodiscard]] std::string description() const;

  /// These fail at `place` for a value of another kind.
  [[nodiscard]] std::int64_t as_integer(Place place) const;
  [[nodiscard]] const Text& as_string(Place place) const;
  [[nodiscard]] std::string_view as_function(Place place) const;
  [[nodiscard]] const std::vector<Member>& as_mapping(Place place) const;

  /// Python's `str(value)`, `list(value)` and `value in self`.
  [[nodiscard]] Text printed(Place place) const;
  [[nodiscard]] std::vector<Value> elements(Place place) const;
  [[nodiscard]] bool contains(const Value& value, Place place) const;

  /// `self[key]` and `self.key`: undefined if there is none.
  [[nodiscard]] Value at(const Value& key, Place place) const;

  /// `self[start:stop:step]`, where a missing bound is none.
  [[nodiscard]] Value slice(const Value& start, const Value& stop, const Value& step,
                            Place place) const;

  /// `self.name = value`, in a namespace.
  void assign(std::string_view name, Value value, Place place) const;

 private:
  struct Contents;

  explicit Value(Kind kind, std::int64_t number = 0) : kind_(kind), number_(number) {}
  Value(Kind kind, Contents contents);
  [[noreturn]] void fail_as(std::string_view expected, Place place) const;

  Kind kind_ = Kind::Undefined;
  std::int64_t number_ = 0;
  std::shared_ptr<Contents> contents_;
};

struct Value::Member {
  std::string name;
  Value value;
};

using Members = std::vector<Value::Member>;

/// Null if there is none.
[[nodiscard]] const Value* find_member(const Members& members, std::string_view name);
void set_member(Members& members, std::string_view name, Value value);

}  // namespace Llama::Jinja
