#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <mln/error.hpp>
#include <mln/sdk/source.hpp>
#include <mln/sdk/tensor.hpp>

namespace Mln::Sdk {

class Module;

/// A node of a graph. It only describes: the Compiler decides how each kind runs, and refuses a
/// class from outside the SDK with E2020. It lives as long as a `Tensor` that depends on it.
///
/// A package uses an operation's constructor, its static functions and what is public here. Its
/// other members are for the Compiler: they must not be written to, and may change in any release.
class Operation {
 public:
  /// The type of the constructor's first parameter. An operation hides this if it has another.
  using First = Tensor;

  Operation(const Operation&) = delete;
  Operation& operator=(const Operation&) = delete;
  virtual ~Operation() = default;

  /// The name in `Functional`, such as `Add`.
  [[nodiscard]] std::string_view kind() const { return kind_; }
  /// The graph path of the module or parameter that it belongs to.
  [[nodiscard]] const std::string& path() const { return path_; }
  /// The graph path and the line of source, as errors show them.
  [[nodiscard]] std::string place() const;
  [[nodiscard]] const std::vector<Tensor>& operands() const { return operands_; }
  /// Shapes and dtypes only.
  [[nodiscard]] const std::vector<Tensor>& results() const { return results_; }

 protected:
  Operation(std::string_view kind, std::vector<Tensor> operands)
      : kind_(kind), operands_(std::move(operands)) {}

  /// Builds the operation's body, if it has one. Returns the tensors that this uses from outside,
  /// which become further operands.
  virtual std::vector<Tensor> build_body() { return {}; }

  /// Checks the operands and returns each result's shape and dtype.
  [[nodiscard]] virtual std::vector<Tensor> infer() const = 0;

  /// Refuses the operands unless `condition` holds.
  template <typename... Args>
  void require(bool condition, std::string_view reason, const Args&... arguments) const {
    if (!condition) refuse(message(reason, arguments...));
  }

 private:
  friend class Operations;

  /// Checks `operation`, places it at `path` and returns its results.
  static std::vector<Tensor> define(const std::shared_ptr<Operation>& operation, std::string path,
                                    Source where);
  [[noreturn]] void refuse(const std::string& reason) const;

  std::string_view kind_;
  std::string path_;
  Source source_;
  std::vector<Tensor> operands_;
  std::vector<Tensor> results_;
};

/// Adds operations to a graph, at the path of the module that owns it or at a fixed one.
class Operations {
 public:
  /// `owner` must outlive this object.
  explicit Operations(const Module& owner) : owner_(&owner) {}
  explicit Operations(std::string path) : path_(std::move(path)) {}

  [[nodiscard]] std::string path() const;

  /// Constructs an `Op`, and returns its first result. Raises E1001, with the operands' shapes and
  /// the caller's line, if they do not fit it.
  template <typename Op, typename... Args>
  Tensor insert(const Located<typename Op::First>& first, Args&&... arguments) {
    return insert_many<Op>(first, std::forward<Args>(arguments)...).front();
  }

  /// For an operation with no arguments.
  template <typename Op>
    requires std::is_default_constructible_v<Op>
  Tensor insert() {
    return define(new Op(), {}).front();
  }

  /// For an operation with several results.
  template <typename Op, typename... Args>
  std::vector<Tensor> insert_many(const Located<typename Op::First>& first, Args&&... arguments) {
    return define(new Op(first.value, std::forward<Args>(arguments)...), first.where);
  }

 private:
  /// Takes over `operation`. A smart pointer for each kind would slow every package's build.
  [[nodiscard]] std::vector<Tensor> define(Operation* operation, Source where) const;

  const Module* owner_ = nullptr;
  std::string path_;
};

}  // namespace Mln::Sdk
