#include "builtins.hpp"

#include <algorithm>
#include <ctime>
#include <string>
#include <utility>

namespace Llama::Jinja {
namespace {

using ValueKind = Value::Kind;

/// The limit of Jinja's sandbox.
constexpr std::int64_t kMaxRange = 100'000;

/// One `join` or `replace` multiplies two sizes, before the renderer can count its steps.
constexpr std::size_t kMaxTextMebibytes = 32;

[[noreturn]] void refuse_call(std::string_view what, const Call& call) {
  const std::size_t count = call.arguments.size() + call.keywords.size();
  call.place.unsupported(
      Mln::message("the {} `{}`{}", what, call.name, count == 0 ? "" : " with these arguments"));
}

Value range_of(const Call& call) {
  const auto argument = [&](std::size_t i) { return call.arguments[i].as_integer(call.place); };
  const bool has_start = call.arguments.size() > 1;
  const std::int64_t stop = argument(has_start ? 1 : 0);
  const std::int64_t step = call.arguments.size() > 2 ? argument(2) : 1;
  if (step == 0) call.place.fail("a range has a step of 0");
  std::vector<Value> numbers;
  for (std::int64_t i = has_start ? argument(0) : 0; step > 0 ? i < stop : i > stop;) {
    if (std::ssize(numbers) == kMaxRange) call.place.fail("a range is too long");
    numbers.push_back(Value::integer(i));
    if (__builtin_add_overflow(i, step, &i)) break;
  }
  return Value::list(std::move(numbers));
}

/// In UTC: Wasm has no time zone.
Value formatted_now(std::string_view format) {
  const std::time_t now = std::time(nullptr);
  std::tm fields{};
  gmtime_r(&now, &fields);
  // No conversion is more than 16 times as long as its two letters.
  std::string text(16 * format.size() + 1, '\0');
  text.resize(std::strftime(text.data(), text.size(), std::string(format).c_str(), &fields));
  return Value::string(text);
}

Value stripped(const Text& text, const Call& call) {
  const bool left = call.name != "rstrip";
  const bool right = call.name != "lstrip";
  std::string_view rest = text.view();
  if (call.arguments.empty() || call.arguments[0].is(ValueKind::None)) {
    if (left) rest = without_leading_space(rest);
    if (right) rest = without_trailing_space(rest);
    return Value::string(text.part(rest));
  }
  const auto unwanted = characters(call.arguments[0].as_string(call.place).view());
  for (std::size_t before = 0; before != rest.size();) {
    before = rest.size();
    for (const std::string_view character : unwanted) {
      if (left && rest.starts_with(character)) rest.remove_prefix(character.size());
      if (right && rest.ends_with(character)) rest.remove_suffix(character.size());
    }
  }
  return Value::string(text.part(rest));
}

/// Cuts at the call's first argument, at most as often as its argument `limit_index` says.
std::vector<Value> split_text(const Text& text, const Call& call, std::size_t limit_index) {
  const std::string_view separator = call.arguments[0].as_string(call.place).view();
  if (separator.empty()) refuse_call("method", call);
  const std::int64_t limit =
      call.arguments.size() > limit_index ? call.arguments[limit_index].as_integer(call.place) : -1;
  std::vector<Value> parts;
  std::string_view rest = text.view();
  while (std::ssize(parts) != limit) {
    const std::size_t size = rest.find(separator);
    if (size == std::string_view::npos) break;
    parts.push_back(Value::string(text.part(rest.substr(0, size))));
    rest.remove_prefix(size + separator.size());
  }
  parts.push_back(Value::string(text.part(rest)));
  return parts;
}

Value joined(const std::vector<Value>& parts, const Text& separator, Place place) {
  Text text;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    if (i > 0) text += separator;
    text += parts[i].printed(place);
    if (text.view().size() > kMaxTextMebibytes << 20U) {
      place.unsupported(Mln::message("a text of more than {} MiB", kMaxTextMebibytes));
    }
  }
  return Value::string(std::move(text));
}

/// Templates change the case of roles, which are ASCII.
Value with_case(const Text& text, const Call& call) {
  std::string bytes(text.view());
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    const char lower = static_cast<char>(bytes[i] | 0x20);
    const bool is_letter = lower >= 'a' && lower <= 'z';
    if ((bytes[i] & 0x80) != 0 || (call.name == "title" && !is_letter)) {
      call.place.unsupported(Mln::message("`{}` on more than ASCII letters", call.name));
    }
    const bool upper = call.name == "upper" || (call.name != "lower" && i == 0);
    if (is_letter) bytes[i] = upper ? static_cast<char>(lower & ~0x20) : lower;
  }
  return Value::string(text.respelled(std::move(bytes)));
}

bool changes_case(const Call& call) {
  return call.is("lower") || call.is("upper") || call.is("capitalize") || call.is("title");
}

Value call_string_method(const Text& text, const Call& call) {
  const auto argument = [&](std::size_t i) -> const Text& {
    return call.arguments[i].as_string(call.place);
  };
  if (call.is("strip", 0, 1) || call.is("lstrip", 0, 1) || call.is("rstrip", 0, 1)) {
    return stripped(text, call);
  }
  if (call.is("startswith", 1)) return Value::boolean(text.view().starts_with(argument(0).view()));
  if (call.is("endswith", 1)) return Value::boolean(text.view().ends_with(argument(0).view()));
  if (call.is("split", 1, 2)) return Value::list(split_text(text, call, 1));
  if (call.is("replace", 2, 3)) return joined(split_text(text, call, 2), argument(1), call.place);
  if (call.is("join", 1)) return joined(call.arguments[0].elements(call.place), text, call.place);
  if (changes_case(call)) return with_case(text, call);
  refuse_call("method", call);
}

Value items_of(const Value& mapping, Place place) {
  std::vector<Value> items;
  for (const auto& [name, value] : mapping.as_mapping(place)) {
    items.push_back(Value::list({Value::string(name), value}));
  }
  return Value::list(std::move(items));
}

/// `select`, `reject`, `selectattr` and `rejectattr`.
Value selection(const Value& sequence, const Call& call) {
  // As in `tools | selectattr(...)`, where `tools` is none.
  if (!sequence.is_true()) return Value::list({});
  const bool by_attribute = call.name.ends_with("attr");
  auto next = call.arguments.begin() + (by_attribute ? 1 : 0);
  Call test{"", call.place, {}, {}};
  if (next != call.arguments.end()) test.name = (next++)->as_string(call.place).view();
  test.arguments.assign(next, call.arguments.end());

  std::vector<Value> kept;
  for (const Value& element : sequence.elements(call.place)) {
    const Value tested = by_attribute ? element.at(call.arguments[0], call.place) : element;
    const bool passes = test.name.empty() ? tested.is_true() : passes_test(tested, test);
    if (passes == call.name.starts_with("select")) kept.push_back(element);
  }
  return Value::list(std::move(kept));
}

Value integer_result(std::string_view symbol, std::int64_t left, std::int64_t right, Place place) {
  if (symbol == "<") return Value::boolean(left < right);
  if (symbol == "<=") return Value::boolean(left <= right);
  if (symbol == ">") return Value::boolean(left > right);
  if (symbol == ">=") return Value::boolean(left >= right);
  std::int64_t result = 0;
  bool overflows = false;
  if (symbol == "+") {
    overflows = __builtin_add_overflow(left, right, &result);
  } else if (symbol == "-") {
    overflows = __builtin_sub_overflow(left, right, &result);
  } else if (symbol == "*") {
    overflows = __builtin_mul_overflow(left, right, &result);
  } else if (symbol != "%" && symbol != "//") {
    place.unsupported(Mln::message("the operator `{}`", symbol));
  } else if (right == 0) {
    place.fail("it divides by zero");
  } else if (overflows = left == INT64_MIN; !overflows) {
    // Python rounds down, and C++ towards zero.
    const bool rounded_up = left % right != 0 && (left < 0) != (right < 0);
    result = symbol == "%" ? left % right + (rounded_up ? right : 0)
                           : left / right - (rounded_up ? 1 : 0);
  }
  if (overflows) place.unsupported("an integer of more than 64 bits");
  return Value::integer(result);
}

}  // namespace

Members global_functions() {
  Members functions;
  for (const char* name : {"raise_exception", "namespace", "range", "strftime_now"}) {
    set_member(functions, name, Value::function(name));
  }
  return functions;
}

Value call_function(const Call& call) {
  if (call.is("raise_exception", 1)) {
    call.place.raise(Place::kRefused, call.arguments[0].printed(call.place).view());
  }
  if (call.name == "namespace" && call.arguments.empty()) {
    for (const Value::Member& member : call.keywords) member.value.check_storable(call.place);
    return Value::mapping(call.keywords, ValueKind::Namespace);
  }
  if (call.is("range", 1, 3)) return range_of(call);
  if (call.is("strftime_now", 1)) {
    return formatted_now(call.arguments[0].as_string(call.place).view());
  }
  refuse_call("function", call);
}

Value call_method(const Value& object, const Call& call) {
  if (object.is(ValueKind::String)) return call_string_method(object.as_string(call.place), call);
  if (call.is("items")) return items_of(object, call.place);
  if (call.is("get", 1, 2)) {
    const std::string_view key = call.arguments[0].as_string(call.place).view();
    if (const Value* found = find_member(object.as_mapping(call.place), key)) return *found;
    return call.arguments.size() > 1 ? call.arguments[1] : Value::none();
  }
  refuse_call("method", call);
}

Value apply_filter(const Value& operand, const Call& call) {
  const Place place = call.place;
  if (call.is("trim", 0, 1)) return stripped(operand.printed(place), call);
  if (call.is("string")) return Value::string(operand.printed(place));
  if (call.is("replace", 2, 3) || changes_case(call)) {
    return call_string_method(operand.printed(place), call);
  }
  if (call.is("default", 1, 2)) {
    const bool replaces_false = call.arguments.size() > 1 && call.arguments[1].is_true();
    const bool missing = replaces_false ? !operand.is_true() : operand.is(ValueKind::Undefined);
    return missing ? call.arguments[0] : operand;
  }
  if (call.is("length") || call.is("count")) {
    return Value::integer(std::ssize(operand.elements(place)));
  }
  if (call.is("list")) return Value::list(operand.elements(place));
  if (call.is("first") || call.is("last")) {
    const Value index = Value::integer(call.name == "first" ? 0 : -1);
    return Value::list(operand.elements(place)).at(index, place);
  }
  if (call.is("items")) return items_of(operand, place);
  if (call.is("join", 0, 1)) {
    const Text separator = call.arguments.empty() ? Text() : call.arguments[0].printed(place);
    return joined(operand.elements(place), separator, place);
  }
  if (call.is("select", 0, 2) || call.is("reject", 0, 2) || call.is("selectattr", 1, 3) ||
      call.is("rejectattr", 1, 3)) {
    return selection(operand, call);
  }
  const Value* attribute = find_member(call.keywords, "attribute");
  if (call.name == "map" && attribute != nullptr && call.keywords.size() == 1) {
    if (!operand.is_true()) return Value::list({});
    std::vector<Value> elements = operand.elements(place);
    for (Value& element : elements) element = element.at(*attribute, place);
    return Value::list(std::move(elements));
  }
  refuse_call("filter", call);
}

bool passes_test(const Value& operand, const Call& call) {
  if (call.is("defined")) return !operand.is(ValueKind::Undefined);
  if (call.is("undefined")) return operand.is(ValueKind::Undefined);
  if (call.is("none")) return operand.is(ValueKind::None);
  if (call.is("boolean")) return operand.is(ValueKind::Boolean);
  if (call.is("true")) return operand.is(ValueKind::Boolean) && operand.is_true();
  if (call.is("false")) return operand.is(ValueKind::Boolean) && !operand.is_true();
  if (call.is("number")) return operand.is_number();
  if (call.is("string")) return operand.is(ValueKind::String);
  if (call.is("mapping")) return operand.is(ValueKind::Mapping);
  if (call.is("iterable") || call.is("sequence")) {
    return operand.is(ValueKind::String) || operand.is(ValueKind::List) ||
           operand.is(ValueKind::Mapping) || operand.is(ValueKind::Undefined);
  }
  if (call.is("even")) return operand.as_integer(call.place) % 2 == 0;
  if (call.is("odd")) return operand.as_integer(call.place) % 2 != 0;
  if (call.is("equalto", 1) || call.is("eq", 1) || call.is("==", 1)) {
    return operand.equals(call.arguments[0]);
  }
  if (call.is("ne", 1) || call.is("!=", 1)) return !operand.equals(call.arguments[0]);
  if (call.is("in", 1)) return call.arguments[0].contains(operand, call.place);
  refuse_call("test", call);
}

Value apply_operator(std::string_view symbol, const Value& left, const Value& right, Place place) {
  if (symbol == "==") return Value::boolean(left.equals(right));
  if (symbol == "!=") return Value::boolean(!left.equals(right));
  if (symbol == "in") return Value::boolean(right.contains(left, place));
  if (symbol == "not in") return Value::boolean(!right.contains(left, place));
  if (left.is_number() && right.is_number() && symbol != "~") {
    return integer_result(symbol, left.as_integer(place), right.as_integer(place), place);
  }
  const auto both_are = [&](ValueKind kind) { return left.is(kind) && right.is(kind); };
  if (symbol == "~" || (symbol == "+" && both_are(ValueKind::String))) {
    return joined({left, right}, {}, place);
  }
  if (symbol == "+" && both_are(ValueKind::List)) {
    std::vector<Value> elements = left.elements(place);
    for (Value& element : right.elements(place)) elements.push_back(std::move(element));
    return Value::list(std::move(elements));
  }
  place.unsupported(
      Mln::message("`{}` between {} and {}", symbol, left.description(), right.description()));
}

}  // namespace Llama::Jinja
