#include "oniguruma.hpp"

#include <charconv>
#include <optional>
#include <stdexcept>

#include "unicode.hpp"

namespace Tokenizers {
namespace {

constexpr int MaxDepth = 64;

// Without C and Cn: newer Unicode takes characters out of those, and a class can only add some.
constexpr std::string_view Categories =
    " L Lu Ll Lt Lm Lo M Mn Mc Me N Nd Nl No P Pc Pd Ps Pe Pi Pf Po S Sm Sc Sk So Z Zs Zl Zp Cc Cf "
    "Co ";

bool is_letter(char32_t character) {
  return (character | 0x20) >= 'a' && (character | 0x20) <= 'z';
}

bool is_digit(char32_t character) {
  return character >= '0' && character <= '9';
}

class Translator {
 public:
  explicit Translator(std::string_view pattern) : pattern_(pattern) {}

  std::string translate() {
    // In Oniguruma `^` and `$` always match at each line, and only LF ends one.
    std::string result = "(*LF)(?m)" + sequence(0);
    if (!at_end()) unsupported("an unmatched `)`");
    return result;
  }

 private:
  /// The members of a class, and whether it matches all others instead.
  struct Set {
    std::string members;
    bool negated = false;
  };

  [[noreturn]] static void unsupported(const std::string& construct) {
    throw std::invalid_argument(construct);
  }

  /// Refuses what was read since `begin`.
  [[noreturn]] void unsupported_since(std::size_t begin, const char* context = "") const {
    unsupported("`" + std::string(pattern_.substr(begin, position_ - begin)) + "`" + context);
  }

  [[nodiscard]] bool at_end() const { return position_ == pattern_.size(); }
  [[nodiscard]] std::string_view rest() const { return pattern_.substr(position_); }

  bool accept(std::string_view text) {
    if (!rest().starts_with(text)) return false;
    position_ += text.size();
    return true;
  }

  char32_t next() {
    if (at_end()) unsupported("an unfinished group, class or escape");
    return next_character(pattern_, position_);
  }

  /// Everything up to the `)` of the enclosing group.
  std::string sequence(int depth) {
    if (depth > MaxDepth) unsupported("groups nested too deeply");
    std::string result;
    while (!at_end() && !rest().starts_with(')')) {
      result += accept("|") ? "|" : term(depth);
    }
    return result;
  }

  std::string term(int depth) {
    std::string result = atom(depth);
    const std::size_t begin = position_;
    if (accept("*") || accept("+") || accept("?")) {
      if (!accept("?")) accept("+");
      result += pattern_.substr(begin, position_ - begin);
    } else if (accept("{")) {
      result += interval(begin);
    }
    return result;
  }

  std::string interval(std::size_t begin) {
    const std::string low = digits();
    const bool is_range = accept(",");
    const std::string high = digits();
    if (!accept("}") || (low + high).empty()) unsupported_since(begin);
    // After `{n}` a `?` is not lazy but a second quantifier, which `atom` refuses, as it does `+`.
    const bool lazy = is_range && accept("?");
    return "{" + (low.empty() ? "0" : low) + (is_range ? "," : "") + high + (lazy ? "}?" : "}");
  }

  std::string digits() {
    std::string result;
    while (!at_end() && is_digit(static_cast<char32_t>(rest()[0]))) result += pattern_[position_++];
    return result;
  }

  std::string atom(int depth) {
    const std::size_t begin = position_;
    for (const char* same : {".", "^", "$", "\\A", "\\z", "\\Z"}) {
      if (accept(same)) return same;
    }
    for (const char* quantifier : {"*", "+", "?", "{"}) {
      if (accept(quantifier))
        unsupported_since(begin, " where it repeats nothing, or a repetition");
    }
    if (accept("(")) return group(begin, depth + 1);
    if (const auto set = accept("[") ? bracket(depth + 1) : escaped_set()) {
      return (set->negated ? "[^" : "[") + set->members + "]";
    }
    const char32_t literal = character();
    // Oniguruma would also match these pairs with one character, such as `ß` or a ligature.
    for (const std::string_view pair : {"ss", "st", "ff", "fi", "fl"}) {
      if (ignores_case_ && (literal | 0x20) == static_cast<char32_t>(pair[0]) && !at_end() &&
          (rest()[0] | 0x20) == pair[1]) {
        ++position_;
        unsupported_since(begin, " in `(?i:`");
      }
    }
    return class_of_character(literal);
  }

  std::string group(std::size_t begin, int depth) {
    std::string_view kind = "?:";
    if (rest().starts_with('?')) {
      for (const char* known : {"?:", "?i:", "?=", "?!", "?<=", "?<!", "?>"}) {
        if (rest().starts_with(known)) kind = known;
      }
      if (!accept(kind)) {
        next();
        next();
        unsupported_since(begin);
      }
    }
    const bool outer_ignores_case = ignores_case_;
    ignores_case_ = ignores_case_ || kind == "?i:";
    const std::string body = sequence(depth);
    ignores_case_ = outer_ignores_case;
    next();
    return "(" + std::string(kind) + body + ")";
  }

  /// The rest of a class, after its `[`.
  std::optional<Set> bracket(int depth) {
    if (depth > MaxDepth) unsupported("classes nested too deeply");
    Set set{.negated = accept("^")};
    while (set.members.empty() || !accept("]")) {
      const std::size_t begin = position_;
      if (accept("&&") || accept("[:")) unsupported_since(begin, " in a class");
      if (const auto inner = accept("[") ? bracket(depth + 1) : escaped_set()) {
        if (inner->negated) unsupported_since(begin, " in a class");
        set.members += inner->members;
        if (at_range()) unsupported_since(begin, " before `-`");
        continue;
      }
      set.members += class_of_character(character());
      if (at_range()) {
        next();
        if (accept("[") || accept("&&")) unsupported_since(begin);
        set.members += "-" + class_of_character(character());
      }
    }
    return set;
  }

  [[nodiscard]] bool at_range() const {
    return rest().starts_with('-') && !rest().starts_with("-]");
  }

  std::optional<Set> escaped_set() {
    const std::size_t begin = position_;
    if (accept("\\s")) return Set{class_of_white_space()};
    if (accept("\\S")) return checked_case(begin, {class_of_all_but_white_space()});
    if (accept("\\d")) return Set{class_of_category("Nd")};
    if (accept("\\D")) return checked_case(begin, {class_of_category("Nd"), true});
    const bool upper = accept("\\P{");
    if (!upper && !accept("\\p{")) return std::nullopt;
    const bool negated = upper != accept("^");
    std::string name;
    while (!accept("}")) append_character(name, next());
    if (name.size() > 2 || Categories.find(" " + name + " ") == std::string_view::npos) {
      unsupported_since(begin);
    }
    return checked_case(begin, {class_of_category(name), negated});
  }

  /// The engines fold case alike only for ASCII.
  [[nodiscard]] Set checked_case(std::size_t begin, Set set) const {
    if (ignores_case_) unsupported_since(begin, " in `(?i:`");
    return set;
  }

  char32_t character() {
    const std::size_t begin = position_;
    const char32_t result = accept("\\") ? escaped_character(begin) : next();
    if (ignores_case_ && result >= 0x80) unsupported_since(begin, " in `(?i:`");
    return result;
  }

  char32_t escaped_character(std::size_t begin) {
    if (accept("u")) return hexadecimal(begin, 4);
    if (accept("x{")) {
      const char32_t code = hexadecimal(begin, rest().find('}'));
      next();
      return code;
    }
    if (accept("x")) {
      // Oniguruma reads a higher one as a byte, not as a character.
      const char32_t code = hexadecimal(begin, 2);
      if (code >= 0x80) unsupported_since(begin);
      return code;
    }
    for (const std::string_view control : {"t\t", "n\n", "v\v", "f\f", "r\r"}) {
      if (accept(control.substr(0, 1))) return static_cast<char32_t>(control[1]);
    }
    const char32_t code = next();
    if (is_letter(code) || is_digit(code)) unsupported_since(begin);
    return code;
  }

  char32_t hexadecimal(std::size_t begin, std::size_t count) {
    const std::string_view text = rest().substr(0, count);
    std::uint32_t code = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), code, 16);
    const auto length = static_cast<std::size_t>(end - text.data());
    position_ += length;
    if (error != std::errc{} || length != count) unsupported_since(begin);
    return code;
  }

  std::string_view pattern_;
  std::size_t position_ = 0;
  bool ignores_case_ = false;
};

}  // namespace

std::string translate_oniguruma(std::string_view pattern) {
  return Translator(pattern).translate();
}

std::string literal_pattern(std::string_view text) {
  std::string pattern;
  for (std::size_t position = 0; position < text.size();) {
    pattern += class_of_character(next_character(text, position));
  }
  return pattern;
}

}  // namespace Tokenizers
