#include "value.hpp"

#include <algorithm>
#include <utility>

namespace Llama::Jinja {

struct Value::Contents {
  Text text;  ///< Of a string; the name of a function or of what is undefined.
  std::vector<Value> elements;
  Members members;
  std::uint64_t weight = 0;
};

const Value* find_member(const Members& members, std::string_view name) {
  for (const Value::Member& member : members) {
    if (member.name == name) return &member.value;
  }
  return nullptr;
}

void set_member(Members& members, std::string_view name, Value value) {
  for (Value::Member& member : members) {
    if (member.name == name) {
      member.value = std::move(value);
      return;
    }
  }
  members.push_back({std::string(name), std::move(value)});
}

Value::Value(Kind kind, Contents contents)
    : kind_(kind), contents_(std::make_shared<Contents>(std::move(contents))) {
  std::uint64_t& weight = contents_->weight;
  weight = contents_->text.view().size();
  for (const Value& element : contents_->elements) weight += 1 + element.weight();
  for (const Member& member : contents_->members) weight += 1 + member.value.weight();
}

Value Value::undefined(std::string_view name) {
  return {Kind::Undefined, {Text(name), {}, {}}};
}
Value Value::none() {
  return Value(Kind::None);
}
Value Value::boolean(bool value) {
  return Value(Kind::Boolean, value ? 1 : 0);
}
Value Value::integer(std::int64_t value) {
  return Value(Kind::Integer, value);
}
Value Value::string(Text value) {
  return {Kind::String, {std::move(value), {}, {}}};
}
Value Value::list(std::vector<Value> elements) {
  return {Kind::List, {{}, std::move(elements), {}}};
}
Value Value::mapping(Members members, Kind kind) {
  return {kind, {{}, {}, std::move(members)}};
}
Value Value::function(std::string_view name) {
  return {Kind::Function, {Text(name), {}, {}}};
}

bool Value::is_true() const {
  if (is(Kind::String)) return !contents_->text.view().empty();
  if (is(Kind::List)) return !contents_->elements.empty();
  if (is(Kind::Mapping)) return !contents_->members.empty();
  return number_ != 0 || is(Kind::Namespace) || is(Kind::Function);
}

bool Value::equals(const Value& other) const {
  if (is_number() && other.is_number()) return number_ == other.number_;
  if (kind_ != other.kind_) return false;
  if (is(Kind::Undefined) || is(Kind::None)) return true;
  if (is(Kind::Namespace)) return contents_ == other.contents_;

  const Contents& left = *contents_;
  const Contents& right = *other.contents_;
  if (left.elements.size() != right.elements.size()) return false;
  if (left.members.size() != right.members.size()) return false;
  for (std::size_t i = 0; i < left.elements.size(); ++i) {
    if (!left.elements[i].equals(right.elements[i])) return false;
  }
  for (const Member& member : left.members) {
    const Value* twin = find_member(right.members, member.name);
    if (twin == nullptr || !twin->equals(member.value)) return false;
  }
  return left.text.view() == right.text.view();
}

std::uint64_t Value::weight() const {
  return contents_ && !is(Kind::Namespace) ? contents_->weight : 0;
}

void Value::check_storable(Place place) const {
  if (is(Kind::Namespace)) place.unsupported("a namespace inside another value");
}

std::string Value::description() const {
  if (is(Kind::Undefined) && contents_) {
    return Mln::message("the undefined `{}`", contents_->text.view());
  }
  constexpr const char* kNames[] = {"an undefined value", "none",        "a boolean",
                                    "an integer",         "a string",    "a list",
                                    "a mapping",          "a namespace", "a function"};
  return kNames[static_cast<int>(kind_)];
}

void Value::fail_as(std::string_view expected, Place place) const {
  place.fail(Mln::message("expected {}, but got {}", expected, description()));
}

std::int64_t Value::as_integer(Place place) const {
  if (!is_number()) fail_as("an integer", place);
  return number_;
}

const Text& Value::as_string(Place place) const {
  if (!is(Kind::String)) fail_as("a string", place);
  return contents_->text;
}

std::string_view Value::as_function(Place place) const {
  if (!is(Kind::Function)) fail_as("a function", place);
  return contents_->text.view();
}

const Members& Value::as_mapping(Place place) const {
  if (!is(Kind::Mapping)) fail_as("a mapping", place);
  return contents_->members;
}

Text Value::printed(Place place) const {
  if (is(Kind::String)) return contents_->text;
  if (is(Kind::Undefined)) return {};
  if (is(Kind::None)) return Text("None");
  if (is(Kind::Boolean)) return Text(number_ != 0 ? "True" : "False");
  if (is(Kind::Integer)) return Text(std::to_string(number_));
  place.unsupported(Mln::message("{} as text", description()));
}

std::vector<Value> Value::elements(Place place) const {
  if (is(Kind::List)) return contents_->elements;
  std::vector<Value> found;
  if (is(Kind::String)) {
    for (const std::string_view character : characters(contents_->text.view())) {
      found.push_back(string(contents_->text.part(character)));
    }
  } else if (is(Kind::Mapping)) {
    for (const Member& member : contents_->members) found.push_back(string(member.name));
  } else if (!is(Kind::Undefined)) {
    fail_as("a sequence", place);
  }
  return found;
}

bool Value::contains(const Value& value, Place place) const {
  if (is(Kind::String)) {
    return contents_->text.view().find(value.as_string(place).view()) != std::string_view::npos;
  }
  for (const Value& element : elements(place)) {
    if (element.equals(value)) return true;
  }
  return false;
}

Value Value::at(const Value& key, Place place) const {
  if (is(Kind::Undefined)) fail_as("a value to look into", place);
  if (key.is(Kind::String)) {
    const std::string_view name = key.contents_->text.view();
    const Value* member = contents_ ? find_member(contents_->members, name) : nullptr;
    return member != nullptr ? *member : undefined(name);
  }
  if (!key.is_number()) return {};
  if (is(Kind::String)) return list(elements(place)).at(key, place);
  if (!is(Kind::List)) return {};
  const auto size = static_cast<std::int64_t>(contents_->elements.size());
  const std::int64_t index = key.number_ < 0 ? key.number_ + size : key.number_;
  return index >= 0 && index < size ? contents_->elements[index] : Value();
}

Value Value::slice(const Value& start, const Value& stop, const Value& step, Place place) const {
  if (!is(Kind::String) && !is(Kind::List)) fail_as("a string or a list", place);
  const std::vector<Value> all = elements(place);
  const auto size = static_cast<std::int64_t>(all.size());
  const std::int64_t stride =
      step.is(Kind::None) ? 1 : std::clamp(step.as_integer(place), -size - 1, size + 1);
  if (stride == 0) place.fail("a slice has a step of 0");

  const std::int64_t lowest = stride > 0 ? 0 : -1;
  const std::int64_t highest = lowest + size;
  const auto bound = [&](const Value& given, std::int64_t missing) {
    if (given.is(Kind::None)) return missing;
    const std::int64_t index = given.as_integer(place);
    return std::clamp(index < 0 ? index + size : index, lowest, highest);
  };
  const std::int64_t first = bound(start, stride > 0 ? lowest : highest);
  const std::int64_t end = bound(stop, stride > 0 ? highest : lowest);

  std::vector<Value> chosen;
  for (std::int64_t i = first; stride > 0 ? i < end : i > end; i += stride) {
    chosen.push_back(all[i]);
  }
  if (is(Kind::List)) return list(std::move(chosen));
  Text joined;
  for (const Value& character : chosen) joined += character.contents_->text;
  return string(std::move(joined));
}

void Value::assign(std::string_view name, Value value, Place place) const {
  if (!is(Kind::Namespace)) fail_as("a namespace", place);
  value.check_storable(place);
  set_member(contents_->members, name, std::move(value));
}

}  // namespace Llama::Jinja
