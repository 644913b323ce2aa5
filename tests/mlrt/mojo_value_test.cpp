// The rules of ownership, with a destructor in C++. tests/mojo has the real compiler.

#include <stdexcept>
#include <type_traits>
#include <vector>

#include <mlrt/mojo_value.hpp>

#include "support/diagnostics.hpp"

namespace {

static_assert(!std::is_copy_constructible_v<M::MojoValue>);
static_assert(!std::is_copy_assignable_v<M::MojoValue>);
static_assert(std::is_nothrow_move_constructible_v<M::MojoValue>);

/// The object is the count of its destructor's calls.
M::MojoValue counted_in(int& calls) {
  return M::MojoValue::adopt(&calls, [](void* object) { ++*static_cast<int*>(object); });
}

TEST(MojoValue, IsDestroyedOnceHoweverOftenItMoves) {
  int calls = 0;
  {
    std::vector<M::MojoValue> values;
    values.push_back(counted_in(calls));
    values.resize(1000);
    std::swap(values.front(), values.back());
    values.back() = std::move(values[999]);
    EXPECT_FALSE(values.front());
    EXPECT_EQ(values.back().get(), &calls);
    EXPECT_EQ(calls, 0);
  }
  EXPECT_EQ(calls, 1);
}

TEST(MojoValue, AssigningAndResettingDestroyAtOnce) {
  int first = 0;
  int second = 0;
  M::MojoValue value = counted_in(first);
  M::MojoValue other = counted_in(second);
  value = std::move(other);
  EXPECT_EQ(std::pair(first, second), std::pair(1, 0));
  value.reset();
  value.reset();
  EXPECT_EQ(std::pair(first, second), std::pair(1, 1));
}

TEST(MojoValue, AReleasedObjectIsNotDestroyed) {
  int calls = 0;
  {
    M::MojoValue value = counted_in(calls);
    EXPECT_EQ(value.release(), &calls);
    EXPECT_EQ(value.release(), nullptr);
  }
  EXPECT_EQ(calls, 0);
}

TEST(MojoValue, AnExceptionDestroysIt) {
  int calls = 0;
  const auto fail = [](M::MojoValue) { throw std::runtime_error("failed"); };
  EXPECT_THROW(fail(counted_in(calls)), std::runtime_error);
  EXPECT_EQ(calls, 1);
}

TEST(MojoValue, ItsLibraryGoesAfterTheDestructorHasRun) {
  std::string events;
  std::shared_ptr<void> library(&events, [&](void*) { events += "unloaded"; });
  const auto destroy = [](void* object) { *static_cast<std::string*>(object) += "destroyed, "; };
  M::MojoValue::adopt(&events, destroy, std::move(library)).reset();
  EXPECT_EQ(events, "destroyed, unloaded");
}

TEST(MojoValue, NeedsADestructorButNoObject) {
  int object = 0;
  EXPECT_THAT([&] { return M::MojoValue::adopt(&object, nullptr); }, Testing::Raises("E3540"));
  EXPECT_FALSE(M::MojoValue::adopt(nullptr, [](void*) { ADD_FAILURE(); }));
}

}  // namespace
