#include "synps/manifest/edit.hpp"

#include <algorithm>
#include <functional>
#include <optional>
#include <set>

namespace Synps {
namespace {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

/// A table's header, or a key with its value: whole lines, with the last one's ending.
struct Statement {
  std::size_t line;
  std::size_t begin;
  std::size_t end;
  std::string indent;
  std::string bare;  ///< Without spaces, quotes or comments.

  [[nodiscard]] bool is_header() const { return bare.starts_with('['); }
};

std::size_t first_offset(std::string_view text) {
  return text.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0;
}

int nesting_change(char c) {
  if (c == '[' || c == '{') return 1;
  return c == ']' || c == '}' ? -1 : 0;
}

std::vector<Statement> statements_of(std::string_view text) {
  std::vector<Statement> statements;
  std::size_t line = 1;
  for (std::size_t i = first_offset(text); i < text.size();) {
    Statement statement{line, i};
    statement.indent = text.substr(i, text.find_first_not_of(" \t", i) - i);
    for (int depth = 0; i < text.size() && (text[i] != '\n' || depth > 0);) {
      const std::string_view token = text.substr(i, token_end(text, i) + 1 - i);
      depth += nesting_change(token[0]);
      if (token[0] != '#') statement.bare += token;
      i += token.size();
    }
    statement.end = i = std::min(i + 1, text.size());
    line += std::ranges::count(text.substr(statement.begin, i - statement.begin), '\n');
    std::erase_if(statement.bare,
                  [](unsigned char c) { return c <= ' ' || c == '"' || c == '\''; });
    if (!statement.bare.empty()) statements.push_back(std::move(statement));
  }
  return statements;
}

std::size_t offset_of(const Place& place) {
  const std::string& text = place.file->text;
  std::size_t offset = first_offset(text);
  for (std::size_t line = 1; line < place.line; ++line) offset = text.find('\n', offset) + 1;
  for (std::size_t column = 1; column < place.column; ++column) {
    do ++offset;
    while ((text[offset] & 0xC0) == 0x80);
  }
  return offset;
}

bool is_inline(const Value& value) {
  return value.kind == Value::Kind::String || value.place.file->text[offset_of(value.place)] == '{';
}

/// All that `document` says apart from the dependency `alias`.
std::string all_but(Value document, const std::string& alias) {
  const auto table = std::ranges::find(document.members, "dependencies", &Value::key);
  if (table != document.members.end()) {
    std::erase_if(table->members, [&](const Value& entry) { return entry.key == alias; });
    if (table->members.empty()) document.members.erase(table);
  }
  return document.canonical();
}

const Value* find_dependency(const Value& document, const std::string& alias) {
  const Value* table = document.find("dependencies");
  return table != nullptr ? table->find(alias) : nullptr;
}

/// TOML can spell one table in many ways. Reading the result back catches those for which an edit
/// by lines would change something else.
std::string checked(const Value& document, std::string text, const std::string& alias,
                    bool is_present) {
  std::optional<Value> edited;
  try {
    edited = parse_toml(text, document.place.file->name);
  } catch (const Diagnostic& failure) {
    if (failure.number() != kInvalidToml.code) throw;
  }
  if (edited && all_but(*edited, alias) == all_but(document, alias) &&
      (find_dependency(*edited, alias) != nullptr) == is_present) {
    return text;
  }
  const Value* table = document.find("dependencies");
  (table != nullptr ? table->key_place : document.place)
      .fail(diagnostic(kCannotEdit, "dependencies"),
            "write a `[dependencies]` table with one entry on each line");
}

std::string line_ending(std::string_view text) {
  return text.substr(0, text.find('\n')).ends_with('\r') ? "\r\n" : "\n";
}

std::string with_new_entry(std::string text, const std::string& entry) {
  const std::string ending = line_ending(text);
  std::size_t offset = text.size();
  std::string lines = ending + "[dependencies]" + ending + entry;
  std::string header;
  for (const Statement& statement : statements_of(text)) {
    if (statement.is_header()) header = statement.bare;
    const bool is_dotted = header.empty() && statement.bare.starts_with("dependencies.");
    if (header != "[dependencies]" && !is_dotted) continue;
    offset = statement.end;
    lines = statement.indent + (is_dotted ? "dependencies." : "") + entry;
  }
  const bool ends_a_line = offset == first_offset(text) || text[offset - 1] == '\n';
  return text.insert(offset, ends_a_line ? lines + ending : ending + lines);
}

/// `old` has a line for each key, under its own header or dotted. Those that stay keep their place.
std::string with_keys_of(const Value& old, const Value& source) {
  std::string text = old.place.file->text;
  std::vector<const Value*> members;
  members.reserve(old.members.size());
  for (const Value& member : old.members) members.push_back(&member);
  std::ranges::sort(members, std::greater(), [](const Value* key) { return key->key_place.line; });
  const std::vector<Statement> statements = statements_of(text);
  for (const Value* member : members) {
    const auto statement = std::ranges::find(statements, member->key_place.line, &Statement::line);
    if (statement == statements.end()) continue;
    const std::string prefix =
        text.substr(statement->begin, offset_of(member->key_place) - statement->begin);
    if (const Value* wanted = source.find(member->key)) {
      const std::size_t begin = offset_of(member->place);
      text.replace(begin, token_end(text, begin) + 1 - begin, toml_string(wanted->text));
    } else {
      text.erase(statement->begin, statement->end - statement->begin);
    }
    if (member != members.back()) continue;
    std::string added;
    for (const Value& wanted : source.members) {
      if (old.find(wanted.key) != nullptr) continue;
      added += prefix + wanted.key + " = " + toml_string(wanted.text);
      added += line_ending(old.place.file->text);
    }
    text.insert(statement->begin, added);
  }
  return text;
}

}  // namespace

std::string with_value(const Value& value, const std::string& replacement) {
  std::string text = value.place.file->text;
  const std::size_t begin = offset_of(value.place);
  std::size_t end = begin;
  for (int depth = 0; end == begin || depth > 0; end = token_end(text, end) + 1) {
    depth += nesting_change(text[end]);
  }
  return text.replace(begin, end - begin, replacement);
}

std::string with_dependency(const Value& document, const std::string& alias,
                            const std::string& source) {
  const Value* old = find_dependency(document, alias);
  if (old != nullptr && is_inline(*old)) {
    return checked(document, with_value(*old, source), alias, true);
  }
  if (old != nullptr && !old->members.empty()) {
    const Value entry = parse_toml("source = " + source, "the new entry");
    return checked(document, with_keys_of(*old, entry.require("source")), alias, true);
  }
  std::string text =
      old != nullptr ? without_dependency(document, *old) : document.place.file->text;
  return checked(document, with_new_entry(std::move(text), alias + " = " + source), alias, true);
}

std::string without_dependency(const Value& document, const Value& entry) {
  std::set<std::size_t> lines{entry.key_place.line};
  for (const Value& member : entry.members) lines.insert(member.key_place.line);
  std::string text = document.place.file->text;
  const std::vector<Statement> statements = statements_of(text);
  for (auto statement = statements.rbegin(); statement != statements.rend(); ++statement) {
    if (!lines.contains(statement->line)) continue;
    text.erase(statement->begin, statement->end - statement->begin);
  }
  return checked(document, std::move(text), entry.key, false);
}

}  // namespace Synps
