// tests/mln/test_signing.py compares keys and signatures with OpenSSL's.

#include <fcntl.h>

#include <filesystem>
#include <thread>

#include <mln/signing.hpp>

#include "artifact/fixture.hpp"

namespace Mln::Package {
namespace {

namespace fs = std::filesystem;
using Testing::Raises;

class Signed : public Artifact {
 protected:
  Signed() {
    Builder builder("app");
    builder.add_graph(small_graph());
    builder.write(path);
    sign(path, secret);
  }

  [[nodiscard]] std::uint64_t weights_offset() const { return parts().table.at(2).offset; }

  std::string secret = folder / "a.key";
  std::string other_secret = folder / "b.key";
  PublicKey key = generate_keys(secret, folder / "a.pub");
  PublicKey other_key = generate_keys(other_secret, folder / "b.pub");
  std::function<File()> verify = [this] { return File::open_verified(path); };
  std::function<File()> trust = [this] { return File::open_trusted(path, {&key, 1}); };
};

TEST_F(Signed, IsTrustedOnlyUnderItsSignersKey) {
  EXPECT_EQ(open().signer(), read_public_key(folder / "a.pub"));
  EXPECT_EQ(File::open_trusted(path, std::array{other_key, key}).signer(), key);
  EXPECT_THAT([&] { return File::open_trusted(path, {}); }, Raises("E3621"));
  sign(path, other_secret);
  EXPECT_THAT(trust, Raises("E3621", key_text(other_key)));
  everything().write(path);
  EXPECT_EQ(verify().signer(), std::nullopt);
  EXPECT_THAT(trust, Raises("E3620", path));
}

TEST_F(Signed, KeepsItsDigestAndContentsWhenTheTableOutgrowsItsPage) {
  for (const int assets : {61, 62, 63}) {
    Builder builder("app");
    for (int i = 0; i < assets; ++i) {
      builder.add_asset(std::to_string(i), Payload::copy(std::to_string(i)));
    }
    builder.write(path);
    const auto digest = open().digest();
    sign(path, secret);
    const std::string first = bytes();
    EXPECT_EQ(trust().digest(), digest);
    EXPECT_EQ(text_of(trust().contents().assets.at(60).contents), "60");
    sign(path, other_secret);
    sign(path, secret);
    EXPECT_TRUE(bytes() == first);
  }
}

TEST_F(Signed, RefusesEveryChangeOfOneByteAndEveryTruncation) {
  const std::string original = bytes();
  const auto refuses = ::testing::Throws<Diagnostic>();
  for (std::size_t offset = 0; offset < original.size(); ++offset) {
    put_byte(offset, original[offset] ^ static_cast<int>(1 + offset % 255));
    ASSERT_THAT(verify, refuses) << offset;
    ASSERT_THAT(trust, refuses) << offset;
    put_byte(offset, original[offset]);
  }
  EXPECT_EQ(trust().size(), original.size());
  put_byte(original.size(), 0);
  EXPECT_THAT(trust, Raises("E3603"));
  for (std::size_t size = original.size(); size-- > 0;) {
    fs::resize_file(path, size);
    ASSERT_THAT(verify, Raises("E3602")) << size;
    ASSERT_THAT(trust, Raises("E3602")) << size;
  }
}

TEST_F(Signed, RefusesAChangeThatComesWithTheRightHashes) {
  const std::string original = bytes();
  const std::vector<std::function<void(Parts&)>> changes{
      [](Parts& all) { all.payloads[2][0] ^= 1; },
      [](Parts& all) { all.payloads[3][95] ^= 1; },
      [](Parts& all) { all.payloads[3] += '\0'; },
      [&](Parts& all) { std::ranges::copy(other_key, all.payloads[3].begin()); },
      [](Parts& all) { all.header.reserved = 1; },
      [](Parts& all) { all.table[1].reserved = 1; },
      [](Parts& all) { all.table[3].reserved = 1; },
      [](Parts& all) { all.table[1].flags = kOptionalSection; },
      [](Parts& all) { all.table[3].flags = 0; },
      [](Parts& all) { all.table[3].offset += kPayloadAlignment; },
      [](Parts& all) {
        all.table.push_back(all.table[3]);
        all.payloads.push_back(all.payloads[3]);
      },
      [](Parts& all) {
        all.table.push_back({.type = SectionType{99}, .flags = kOptionalSection});
        all.payloads.push_back(all.payloads[3]);
      }};
  for (std::size_t i = 0; i < changes.size(); ++i) {
    write_file(path, original);
    rewrite(changes[i]);
    EXPECT_THAT(open, Raises("E3603", "signature")) << i;
    EXPECT_THAT(trust, Raises("E3603", "signature")) << i;
  }
  write_file(path, original);
  rewrite([](Parts&) {});
  EXPECT_EQ(trust().signer(), key);
  rewrite([](Parts& all) {
    all.table.pop_back();
    all.payloads.pop_back();
  });
  EXPECT_THAT(trust, Raises("E3620"));
}

TEST_F(Signed, CoversASectionThatThisVersionDoesNotKnow) {
  forge([](Parts& all) {
    all.table.push_back({.type = SectionType{99}, .flags = kOptionalSection});
    all.payloads.emplace_back("from the future");
  });
  sign(path, secret);
  EXPECT_EQ(trust().signer(), key);
  EXPECT_EQ(parts().payloads.rbegin()[1], "from the future");
  rewrite([](Parts& all) { all.payloads.rbegin()[1] = "from the past"; });
  EXPECT_THAT(trust, Raises("E3603", "signature"));
}

TEST_F(Signed, NeverSignsDamagedWeights) {
  put_byte(weights_offset(), '!');
  const std::string before = bytes();
  EXPECT_THAT([&] { sign(path, other_secret); }, Raises("E3603", path));
  EXPECT_TRUE(bytes() == before);
  EXPECT_EQ(std::distance(fs::directory_iterator(folder.path()), {}), 5);
}

TEST_F(Signed, KeepsTheCheckedBytesWhateverHappensToTheFile) {
  const Payload weights = trust().contents().graphs.at(0).weights;
  const auto through_descriptor = [&] {
    char first = 0;
    EXPECT_EQ(::pread(weights.descriptor(), &first, 1, static_cast<off_t>(weights.offset())), 1);
    return first;
  };
  put_byte(weights_offset(), '!');
  EXPECT_EQ(weights.bytes()[0], 'a');
  EXPECT_EQ(through_descriptor(), 'a');
  fs::resize_file(path, 0);
  weights.evict();
  EXPECT_EQ(weights.bytes()[0], 'a');
  EXPECT_EQ(through_descriptor(), 'a');
  EXPECT_EQ(::fcntl(weights.descriptor(), F_GET_SEALS) & (F_SEAL_WRITE | F_SEAL_SHRINK),
            F_SEAL_WRITE | F_SEAL_SHRINK);
}

TEST_F(Signed, GivesTheSignedBytesOrNoneWhileTheFileIsOverwritten) {
  const std::string original = bytes();
  std::string changed = original;
  changed[weights_offset()] = '!';
  // As `cp` does it: the file is first cut to nothing.
  const std::jthread writer([&](const std::stop_token& stop) {
    for (int round = 0; !stop.stop_requested(); ++round) {
      std::ofstream(path) << (round % 2 == 0 ? changed : original);
      std::this_thread::sleep_for(std::chrono::microseconds(round % 500));
    }
  });
  for (int opened = 0, refused = 0; opened < 20 || refused < 20;) {
    try {
      ASSERT_EQ(trust().contents().graphs.at(0).weights.bytes()[0], 'a');
      ++opened;
    } catch (const Diagnostic&) {
      ++refused;
    }
  }
}

}  // namespace
}  // namespace Mln::Package
