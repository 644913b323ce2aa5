#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include <flatbuffers/flatbuffers.h>

namespace M {

/// A FlatBuffer table whose fields are verified as they are read. An absent field reads as empty.
/// `require` throws if it is given false.
template <void (&require)(bool)>
class FlatTable {
 public:
  /// The table that the offset stored at `reference` points to.
  FlatTable(flatbuffers::Verifier& verifier, const std::uint8_t* reference) : verifier_(&verifier) {
    const flatbuffers::uoffset_t offset = verifier.VerifyOffset(reference, 0);
    require(offset != 0);
    table_ = reinterpret_cast<const flatbuffers::Table*>(reference + offset);
    require(table_->VerifyTableStart(verifier) && verifier.EndTable());
  }

  [[nodiscard]] bool has(int field) const { return table_->CheckField(slot(field)); }

  template <typename T>
  [[nodiscard]] T number(int field) const {
    require(table_->VerifyField<T>(*verifier_, slot(field), sizeof(T)));
    return table_->GetField<T>(slot(field), 0);
  }

  template <typename T>
  [[nodiscard]] T structure(int field) const {
    require(table_->VerifyField<T>(*verifier_, slot(field), alignof(T)));
    return has(field) ? *table_->GetStruct<const T*>(slot(field)) : T{};
  }

  [[nodiscard]] std::span<const std::uint8_t> array(int field, std::size_t element_size = 1) const {
    require(table_->VerifyOffset(*verifier_, slot(field)));
    const auto* start = table_->GetPointer<const std::uint8_t*>(slot(field));
    if (start == nullptr) return {};
    require(verifier_->VerifyVectorOrString(start, element_size));
    const auto count = flatbuffers::ReadScalar<flatbuffers::uoffset_t>(start);
    return {start + sizeof count, count * element_size};
  }

  [[nodiscard]] std::string_view text(int field) const {
    const auto bytes = array(field);
    return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
  }

  [[nodiscard]] FlatTable table(int field) const {
    require(has(field));
    return {*verifier_, table_->GetAddressOf(slot(field))};
  }

  [[nodiscard]] std::vector<FlatTable> tables(int field) const {
    constexpr std::size_t kStride = sizeof(flatbuffers::uoffset_t);
    const auto references = array(field, kStride);
    std::vector<FlatTable> all;
    for (std::size_t at = 0; at < references.size(); at += kStride) {
      all.emplace_back(*verifier_, &references[at]);
    }
    return all;
  }

 private:
  static flatbuffers::voffset_t slot(int field) { return 4 + 2 * field; }

  flatbuffers::Verifier* verifier_;
  const flatbuffers::Table* table_;
};

}  // namespace M
