#include "runtime/driver/device.hpp"

#include <algorithm>
#include <array>
#include <new>
#include <tuple>
#include <utility>

#include <asyncrt/async_value.hpp>

#include "runtime/driver/failure.hpp"
#include "runtime/names.hpp"

namespace Mln {
namespace {

constexpr Error kCannotLoad{3441, "the driver of `{}` cannot load: {}"};
constexpr Error kMisfit{3442, "the function `{}` of the driver of `{}` {}"};
constexpr Error kNeverCalled{3443, "the driver of `{}` has a function `{}` that no graph can call"};

/// Far more than can fail between one call's failure and its report.
constexpr std::size_t kKeptReasons = 1024;

template <typename Call>
std::optional<std::string> failure_on(M::ThreadPool& worker, const Call& succeeds) {
  return M::async(worker, [&] { return failure_of(succeeds); }).get();
}

}  // namespace

ExternalDevice::ExternalDevice(const DriverLibrary& driver, std::span<const std::uint8_t> code)
    : module_(driver.module()) {
  const auto failure = failure_on(worker_, [&](char* error, std::size_t capacity) {
    executable_.reset(module_.load(code.data(), code.size(), error, capacity));
    return executable_ != nullptr;
  });
  if (failure) raise(kCannotLoad, module_.name, *failure);
  find_functions();
  for (Function& function : functions_) {
    const std::string_view partner = function.primitive->partner;
    const auto is_partner = [&](const Function& other) { return other.primitive->name == partner; };
    if (!partner.empty() && std::ranges::none_of(functions_, is_partner)) {
      raise(kMisfit, function.primitive->name, module_.name, message("needs `{}` too", partner));
    }
    kernels_.push_back({function.primitive->name, call, &function});
  }
}

void ExternalDevice::Destroy::operator()(void* executable) const {
  const auto destroy = [&]() noexcept {
    try {
      device->module_.destroy(executable);
    } catch (...) {  // NOLINT(bugprone-empty-catch): there is no caller to tell.
    }
    return M::Done{};
  };
  try {
    std::ignore = M::async(device->worker_, destroy).get();
  } catch (const std::bad_alloc&) {
    destroy();  // Better on the wrong thread than never: the library is about to be unloaded.
  }
}

void ExternalDevice::find_functions() {
  std::vector<std::pair<std::string, Sdk::Driver::Function>> listed;
  const auto failure = failure_on(worker_, [&](char* error, std::size_t capacity) {
    const std::size_t count = module_.function_count(executable_.get());
    while (listed.size() < count) {
      Sdk::Driver::Function next{};
      if (module_.function(executable_.get(), listed.size(), &next, error, capacity) != 0) break;
      listed.emplace_back(next.name != nullptr ? next.name : "", next);
    }
    return listed.size() == count;
  });
  if (failure) raise(kCannotLoad, module_.name, *failure);

  const auto known = driver_primitives();
  for (std::size_t ordinal = 0; ordinal < listed.size(); ++ordinal) {
    const auto& [name, counts] = listed[ordinal];
    const auto primitive = std::ranges::find(known, name, &DriverPrimitive::name);
    // Not an error, since a later Runtime may know it.
    if (primitive == known.end()) {
      warn(diagnostic(kNeverCalled, module_.name, name)
               .with_help("a driver can have: " + list_names(known, &DriverPrimitive::name)));
      continue;
    }
    if (counts.constant_count != primitive->constant_count ||
        counts.binding_count != primitive->binding_count) {
      raise(kMisfit, name, module_.name,
            message("must take {} constants and {} bindings, not {} and {}",
                    primitive->constant_count, primitive->binding_count, counts.constant_count,
                    counts.binding_count));
    }
    functions_.push_back({this, &*primitive, ordinal});
  }
}

int ExternalDevice::call(void* arguments, void* context, void* /*reserved*/) noexcept {
  auto& kernel = *static_cast<M::KernelContext*>(context);
  const auto& function = *static_cast<const Function*>(kernel.user_data);
  const std::span tensors(static_cast<const M::KernelBuffer*>(arguments),
                          function.primitive->binding_count);
  const std::span scalars(reinterpret_cast<const std::int64_t*>(tensors.data() + tensors.size()),
                          function.primitive->constant_count);
  // Tiles are for the CPU's threads. The driver gets the whole operation at once.
  const auto& tile = *reinterpret_cast<const M::KernelTile*>(scalars.data() + scalars.size());
  if (tile.index != 0) return 0;
  try {
    const auto failure = function.device->invoke(function, tensors, scalars);
    if (!failure) return 0;
    kernel.error = function.device->keep(*failure);
  } catch (const std::exception&) {
    kernel.error = "out of memory";
  }
  return 1;
}

std::optional<std::string> ExternalDevice::invoke(const Function& function,
                                                  std::span<const M::KernelBuffer> tensors,
                                                  std::span<const std::int64_t> scalars) {
  std::array<std::uint32_t, DriverPrimitive::kMaxConstants> constants{};
  for (std::size_t i = 0; i < scalars.size(); ++i) {
    if (!std::in_range<std::uint32_t>(scalars[i]) && !std::in_range<std::int32_t>(scalars[i])) {
      return message("{} does not fit in a constant of 32 bits", scalars[i]);
    }
    constants[i] = static_cast<std::uint32_t>(scalars[i]);
  }
  const DriverPrimitive::Sizes sizes = function.primitive->sizes(scalars.data());
  std::array<Sdk::Driver::Binding, DriverPrimitive::kMaxBindings> bindings{};
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    bindings[i] = {tensors[i].as<void>(), static_cast<std::size_t>(sizes[i])};
  }
  return failure_on(worker_, [&](char* error, std::size_t capacity) {
    return module_.invoke(executable_.get(), function.ordinal, constants.data(), scalars.size(),
                          bindings.data(), tensors.size(), error, capacity) == 0;
  });
}

const char* ExternalDevice::keep(const std::string& reason) {
  const std::scoped_lock lock(reasons_mutex_);
  if (reasons_.size() == kKeptReasons) reasons_.pop_front();
  return reasons_.emplace_back(message("on `{}`: {}", module_.name, reason)).c_str();
}

}  // namespace Mln
