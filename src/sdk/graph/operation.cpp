#include <mln/sdk/operation.hpp>

#include <algorithm>

#include <mln/sdk/module.hpp>
#include <mln/sdk/scope.hpp>

#include "base/checked.hpp"
#include "base/max_rank.hpp"
#include "sdk/graph/refusal.hpp"

namespace Mln::Sdk {
namespace {

constexpr Error kRefused{1001, "{}({}): {}"};

}  // namespace

std::string place_of(std::string_view path, Source where) {
  return message("{}, at {}:{}", path, where.file, where.line);
}

void refuse_operands(std::string_view name, std::span<const Tensor> operands,
                     std::string_view reason, const std::string& place) {
  std::string types;
  for (const Tensor& operand : operands) {
    if (!types.empty()) types += ", ";
    types += message("{}{}", operand.dtype ? dtype_name(*operand.dtype) : "", operand.shape);
  }
  raise(diagnostic(kRefused, name, types, reason).with_location(place));
}

std::vector<Tensor> Operation::define(const std::shared_ptr<Operation>& operation, std::string path,
                                      Source where) {
  operation->path_ = std::move(path);
  operation->source_ = Scope::line_for(where);
  for (const Tensor& operand : operation->operands_) {
    operation->require(operand.def != nullptr,
                       "an operand is not an input, a parameter or the result of an operation");
  }
  for (Tensor& used : operation->build_body()) operation->operands_.push_back(std::move(used));
  operation->results_ = operation->infer();

  std::vector<Tensor> values = operation->results_;
  for (std::size_t i = 0; i < values.size(); ++i) {
    Shape extents = values[i].shape;
    std::ranges::replace(extents, Tensor::Dynamic, 1);
    operation->require(extents.size() <= kMaxRank, "the rank {} is above the limit of {}",
                       extents.size(), kMaxRank);
    operation->require(byte_size(extents, DType::Int64).has_value(),
                       "the shape {} has a negative extent or too many elements", values[i].shape);
    values[i].def = operation;
    values[i].result = i;
  }
  return values;
}

void Operation::refuse(const std::string& reason) const {
  refuse_operands(kind_, operands_, reason, place());
}

std::string Operation::place() const {
  return place_of(path_, source_);
}

std::string Operations::path() const {
  return owner_ == nullptr ? path_ : owner_->path();
}

std::vector<Tensor> Operations::define(Operation* operation, Source where) const {
  const std::shared_ptr<Operation> owned(operation);
  return Operation::define(owned, path(), where);
}

}  // namespace Mln::Sdk
