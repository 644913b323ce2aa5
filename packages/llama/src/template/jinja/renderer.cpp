#include "renderer.hpp"

#include <cstdint>
#include <utility>
#include <vector>

#include "builtins.hpp"

namespace Llama::Jinja {
namespace {

/// Bounds the Wasm stack. Only the formatting of tools recurses.
constexpr int kMaxMacroDepth = 8;

constexpr std::uint64_t kStepsPerExpression = 16;

Value loop_state(const std::vector<Value>& elements, std::size_t position) {
  const auto index = static_cast<std::int64_t>(position);
  const auto length = static_cast<std::int64_t>(elements.size());
  Members state;
  set_member(state, "index0", Value::integer(index));
  set_member(state, "index", Value::integer(index + 1));
  set_member(state, "revindex0", Value::integer(length - index - 1));
  set_member(state, "revindex", Value::integer(length - index));
  set_member(state, "length", Value::integer(length));
  set_member(state, "first", Value::boolean(index == 0));
  set_member(state, "last", Value::boolean(index + 1 == length));
  if (index > 0) set_member(state, "previtem", elements[position - 1]);
  if (index + 1 < length) set_member(state, "nextitem", elements[position + 1]);
  return Value::mapping(std::move(state));
}

class Renderer {
 public:
  Renderer(Members variables, std::uint64_t max_steps) : max_steps_(max_steps) {
    scopes_.push_back(global_functions());
    scopes_.push_back(std::move(variables));
  }

  Text run(const Node& root) {
    execute(root);
    return std::move(output_);
  }

 private:
  using Kind = Node::Kind;
  enum class Flow { Next, Break, Continue };

  Flow execute(const Node& node) {
    const std::vector<Node>& children = node.children;
    switch (node.kind) {
      case Kind::Print:
        output_ += evaluate(children[0]).printed(node.place);
        return Flow::Next;
      case Kind::If:
        for (std::size_t i = 0; i < children.size(); i += 2) {
          if (i + 1 == children.size()) return execute(children[i]);
          if (evaluate(children[i]).is_true()) return execute(children[i + 1]);
        }
        return Flow::Next;
      case Kind::For:
        return execute_loop(node);
      case Kind::Set:
        if (Value value = evaluate(children[0]); children.size() == 1) {
          set_member(scopes_.back(), node.name, std::move(value));
        } else {
          evaluate(children[1]).assign(node.name, std::move(value), node.place);
        }
        return Flow::Next;
      case Kind::Macro:
        macros_.push_back(&node);
        set_member(scopes_.back(), node.name, Value::function(node.name));
        return Flow::Next;
      case Kind::Break:
        return Flow::Break;
      case Kind::Continue:
        return Flow::Continue;
      default:
        for (const Node& statement : children) {
          if (const Flow flow = execute(statement); flow != Flow::Next) return flow;
        }
        return Flow::Next;
    }
  }

  /// Each round has a scope of its own, so what it sets is gone in the next.
  Flow execute_loop(const Node& loop) {
    const Node& variables = loop.children[0];
    std::vector<Value> elements;
    for (const Value& element : evaluate(loop.children[1]).elements(loop.place)) {
      open_scope(variables, element);
      if (evaluate(loop.children[2]).is_true()) elements.push_back(element);
      scopes_.pop_back();
    }

    // Jinja runs the `else` block unless some round reaches the end of the body.
    bool completed_a_round = false;
    Flow flow = Flow::Next;
    for (std::size_t i = 0; i < elements.size() && flow != Flow::Break; ++i) {
      open_scope(variables, elements[i]);
      set_member(scopes_.back(), "loop", loop_state(elements, i));
      flow = execute(loop.children[3]);
      completed_a_round = completed_a_round || flow == Flow::Next;
      scopes_.pop_back();
    }
    if (completed_a_round) return Flow::Next;
    scopes_.emplace_back();
    flow = execute(loop.children[4]);
    scopes_.pop_back();
    return flow;
  }

  void open_scope(const Node& variables, const Value& element) {
    const std::size_t count = variables.children.size();
    const auto values = count == 1 ? std::vector{element} : element.elements(variables.place);
    if (values.size() != count) {
      variables.place.fail(Mln::message("cannot unpack {} values into {}", values.size(), count));
    }
    Members& scope = scopes_.emplace_back();
    for (std::size_t i = 0; i < count; ++i) {
      set_member(scope, variables.children[i].name, values[i]);
    }
  }

  void spend(std::uint64_t steps, Place place) {
    steps_ += steps;
    if (steps_ > max_steps_) {
      place.unsupported(Mln::message("more than {} steps for these messages", max_steps_));
    }
  }

  /// Every round of a loop and every byte of output comes through here.
  Value evaluate(const Node& node) {
    Value value = compute(node);
    spend(kStepsPerExpression + value.weight(), node.place);
    return value;
  }

  /// `messages[i]` does not go through `messages`.
  Value evaluate_container(const Node& node) {
    if (node.kind != Kind::Variable) return evaluate(node);
    Value value = look_up(node.name);
    if (value.is(Value::Kind::String)) spend(value.weight(), node.place);
    return value;
  }

  Value compute(const Node& node) {
    const auto child = [&](std::size_t index) { return evaluate(node.children[index]); };
    switch (node.kind) {
      case Kind::Constant:
        return node.value;
      case Kind::Variable:
        return look_up(node.name);
      case Kind::List:
      case Kind::Mapping:
        return evaluate_collection(node);
      case Kind::Subscript:
        return evaluate_container(node.children[0]).at(child(1), node.place);
      case Kind::Slice:
        return child(0).slice(child(1), child(2), child(3), node.place);
      case Kind::Capture:
        return capture(node.children[0]);
      case Kind::Not:
        return Value::boolean(!child(0).is_true());
      case Kind::Conditional:
        return child(child(0).is_true() ? 1 : 2);
      case Kind::Binary: {
        const Value left = child(0);
        if (node.name == "and") return left.is_true() ? child(1) : left;
        if (node.name == "or") return left.is_true() ? left : child(1);
        return apply_operator(node.name, left, child(1), node.place);
      }
      default:
        return evaluate_call(node);
    }
  }

  Value look_up(std::string_view name) const {
    for (std::size_t i = scopes_.size(); i-- > 0;) {
      if (const Value* found = find_member(scopes_[i], name)) return *found;
    }
    return Value::undefined(name);
  }

  Value evaluate_collection(const Node& node) {
    std::vector<Value> values;
    values.reserve(node.children.size());
    for (const Node& child : node.children) {
      values.emplace_back(evaluate(child)).check_storable(child.place);
    }
    if (node.kind == Kind::List) return Value::list(std::move(values));
    Members members;
    for (std::size_t i = 0; i < values.size(); i += 2) {
      if (!values[i].is(Value::Kind::String)) node.place.unsupported("a key that is not a string");
      set_member(members, values[i].as_string(node.place).view(), values[i + 1]);
    }
    return Value::mapping(std::move(members));
  }

  Value evaluate_call(const Node& node) {
    const Value subject = evaluate(node.children[0]);
    Call call{node.name, node.place, {}, {}};
    for (std::size_t i = 1; i < node.children.size(); ++i) {
      const Node& argument = node.children[i];
      if (argument.kind == Kind::Keyword) {
        set_member(call.keywords, argument.name, evaluate(argument.children[0]));
      } else {
        call.arguments.push_back(evaluate(argument));
      }
    }
    if (node.name.starts_with("select") || node.name.starts_with("reject")) {
      // Their test goes through its arguments for each element.
      const std::uint64_t count = subject.is_true() ? subject.elements(node.place).size() : 0;
      for (const Value& argument : call.arguments) spend(count * argument.weight(), node.place);
    }
    if (node.kind == Kind::Method) return call_method(subject, call);
    if (node.kind == Kind::Filter) return apply_filter(subject, call);
    if (node.kind == Kind::Test) return Value::boolean(passes_test(subject, call));
    call.name = subject.as_function(node.place);
    for (std::size_t i = macros_.size(); i-- > 0;) {
      if (macros_[i]->name == call.name) return call_macro(*macros_[i], call);
    }
    return call_function(call);
  }

  /// A macro sees its parameters and the template's top level, but not its caller's variables.
  Value call_macro(const Node& macro, const Call& call) {
    if (++macro_depth_ > kMaxMacroDepth) {
      call.place.unsupported(Mln::message("macros more than {} calls deep", kMaxMacroDepth));
    }
    std::vector<Members> callers = std::exchange(scopes_, {scopes_[0], scopes_[1], {}});
    std::size_t used = 0;
    for (std::size_t i = 0; i + 1 < macro.children.size(); ++i) {
      const Node& parameter = macro.children[i];
      const Value* given = i < call.arguments.size() ? &call.arguments[i]
                                                     : find_member(call.keywords, parameter.name);
      used += given != nullptr ? 1 : 0;
      Value value = given != nullptr ? *given : evaluate(parameter.children[0]);
      set_member(scopes_.back(), parameter.name, std::move(value));
    }
    if (used != call.arguments.size() + call.keywords.size()) {
      call.place.fail(Mln::message("the macro `{}` does not take these arguments", macro.name));
    }
    Value text = capture(macro.children.back());
    scopes_ = std::move(callers);
    --macro_depth_;
    return text;
  }

  Value capture(const Node& block) {
    Text outer = std::exchange(output_, {});
    scopes_.emplace_back();
    execute(block);
    scopes_.pop_back();
    return Value::string(std::exchange(output_, std::move(outer)));
  }

  std::vector<Members> scopes_;  ///< The functions, the top level, and one for each open block.
  std::vector<const Node*> macros_;
  int macro_depth_ = 0;
  std::uint64_t max_steps_;
  std::uint64_t steps_ = 0;
  Text output_;
};

}  // namespace

Text render(const Node& root, Members variables, std::uint64_t max_steps) {
  return Renderer(std::move(variables), max_steps).run(root);
}

}  // namespace Llama::Jinja
