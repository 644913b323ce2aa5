#pragma once

// What a `.mln` file holds, and how to read and write one. docs/formats.md has its byte layout.

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <mln/dtype.hpp>
#include <mln/error.hpp>

namespace Mln::Package {

/// The calls that the Runtime offers to orchestration and graphs. It runs every earlier version.
inline constexpr std::uint32_t kRuntimeAbi = 1;
/// Likewise for native providers.
inline constexpr std::uint32_t kNativeAbi = 1;
/// Likewise for external drivers, whose first version is 3.
inline constexpr std::uint32_t kDriverAbi = 3;

/// Read-only bytes, shared between the copies of this object, which keep them alive.
class Payload {
 public:
  Payload() = default;

  /// Maps the file at `path`, without reading it. Throws Diagnostic E606 if it is unreadable.
  [[nodiscard]] static Payload file(const std::string& path, bool stays_open = false);
  [[nodiscard]] static Payload copy(std::span<const std::uint8_t> bytes);
  [[nodiscard]] static Payload copy(std::string_view text);

  [[nodiscard]] std::span<const std::uint8_t> bytes() const { return bytes_; }
  [[nodiscard]] std::size_t size() const { return bytes_.size(); }
  [[nodiscard]] bool empty() const { return bytes_.empty(); }

  /// A part, which must lie inside this one.
  [[nodiscard]] Payload slice(std::size_t offset, std::size_t size) const;
  /// Lets the pages of a mapped file leave this process's memory. They return when next read.
  void evict() const;
  /// Of a file that stays open, or else negative; and where the bytes start in it.
  [[nodiscard]] int descriptor() const { return descriptor_; }
  [[nodiscard]] std::uint64_t offset() const { return offset_; }

 private:
  std::shared_ptr<const void> owner_;
  std::span<const std::uint8_t> bytes_;
  std::uint64_t offset_ = 0;
  int descriptor_ = -1;
  bool mapped_ = false;
};

struct TensorType {
  DType dtype = DType::Float32;
  std::vector<std::int64_t> shape;  ///< A dynamic extent is -1.
  bool by_value = false;            ///< An i32 scalar input that the function takes as an integer.
};

/// One call into a part of a graph that is spread over several devices. Values are numbered: the
/// graph's inputs first, then its results, then what only passes between stages.
struct Stage {
  struct Input {
    std::size_t value = 0;
    bool by_value = false;  ///< As in `TensorType`.
  };

  std::string device;  ///< That of the part.
  std::string symbol;
  std::vector<Input> inputs;
  std::vector<std::size_t> results;
};

/// One specialization of a graph.
struct Signature {
  std::string symbol;  ///< The function that every whole module of the graph exports.
  std::vector<TensorType> inputs;
  std::vector<TensorType> results;
  std::vector<std::pair<std::size_t, std::size_t>> aliases;  ///< {result, input}
  std::vector<Stage> stages{};  ///< How the graph's parts compute it, if it has parts.
};

/// One encoded tensor in `Graph::weights`.
struct Parameter {
  std::string name;
  std::string codec;
  std::string storage;
  std::uint64_t offset = 0;  ///< A multiple of 64.
  std::uint64_t bytes = 0;
  bool is_volatile = false;  ///< Its pages leave the process's memory after use.
};

/// A graph as IREE compiled it for one device.
struct GraphModule {
  std::string device;  ///< A URI, such as `local-task://`.
  std::string cpu;     ///< The CPU level, such as `x86-64-v3`. Empty for a GPU.
  Payload bytecode;
  /// Whether it has only this device's stages. A graph's parts are together one alternative, which
  /// goes by the device of the first.
  bool is_part = false;
};

/// The device `target` may use what `source` computes with no transfer. Both are URIs.
struct Link {
  std::string source;
  std::string target;
};

struct Graph {
  std::string name;        ///< Also the scope of its parameters.
  std::string entrypoint;  ///< The path that `Session::invoke` takes, such as `net.forward`.
  std::vector<Signature> signatures;
  std::vector<GraphModule> modules;  ///< The devices come in the order of preference.
  Payload weights;
  std::vector<Parameter> parameters;
  std::vector<Link> links{};
};

struct Wasm {
  std::string name;
  Payload code;
  Payload precompiled;  ///< May be empty. Used where it suits the Runtime and the CPU.
};

/// A packed file: an asset, or a library that a provider needs.
struct NamedFile {
  std::string name;
  Payload contents;
};

/// A native provider, or an external driver.
struct Provider {
  std::string name;
  Payload library;
  std::vector<NamedFile> bundled;  ///< Loaded first, in this order.
};

struct Entrypoint {
  enum class Kind { Wasm, Native, Graph };

  std::string name;  ///< The public name.
  Kind kind = Kind::Wasm;
  std::string module;  ///< The `name` of a Wasm, Provider or Graph.
  std::string symbol;  ///< The method, such as `forward`. Unused for a graph.
};

/// Replaces the Buffer that enters a route by what a Wasm module's `forward` makes of it.
struct Hook {
  std::string route;   ///< The name of an Entrypoint, or the `entrypoint` of a Graph.
  std::string module;  ///< The `name` of a Wasm.
};

struct Requirements {
  std::uint32_t runtime_abi = kRuntimeAbi;
  std::uint32_t native_abi = kNativeAbi;
  std::uint32_t driver_abi = 0;  ///< 0: no external driver.
  /// Such as `linux-x86_64`. Empty if nothing in the file depends on it.
  std::string platform;
};

/// The platform that this program was compiled for.
[[nodiscard]] std::string host_platform();

struct Contents {
  std::string name;
  std::string version;
  Requirements requirements;
  std::vector<Graph> graphs;
  std::vector<Wasm> wasm;
  std::vector<Provider> providers;
  std::vector<NamedFile> assets;
  std::vector<Entrypoint> entrypoints;
  std::string default_entrypoint;  ///< A public name, or empty.
  std::vector<Hook> hooks;         ///< In the order in which they run.
  std::vector<Provider> drivers;
  Payload cases{};  ///< What `mln test` runs. May be empty.
};

/// Collects the parts of an artifact, and writes them. Nothing is read before `write`.
class Builder {
 public:
  /// For the package `name`. Unless `set_requirements` says otherwise, an artifact with graphs,
  /// providers or drivers requires the host's platform.
  explicit Builder(std::string name, std::string version = {});

  void add_graph(Graph graph);
  void add_wasm(Wasm wasm);
  void add_provider(Provider provider);
  /// Also makes the artifact require `kDriverAbi`.
  void add_driver(Provider driver);
  void add_asset(std::string name, Payload contents);
  void add_entrypoint(Entrypoint entrypoint);
  void add_hook(Hook hook);
  void set_cases(Payload cases);
  void set_default_entrypoint(std::string name);
  void set_requirements(Requirements requirements);

  /// Replaces the file at `path` whole or not at all, in a few megabytes of memory. The same calls
  /// give the same bytes.
  ///
  /// Throws Diagnostic E3610 if the parts disagree (a repeated name, an entrypoint without its
  /// module, a parameter outside the weights), and E607 if the file cannot be written.
  void write(const std::string& path) const;

 private:
  Contents contents_;
  std::optional<Requirements> requirements_;
};

struct Section {
  std::string type;  ///< Such as `weights`; `unknown` for an optional one that was skipped.
  std::string name;
  std::uint64_t bytes = 0;
  bool optional = false;
};

/// An Ed25519 public key. <mln/signing.hpp> makes and reads the files of one.
using PublicKey = std::array<std::uint8_t, 32>;

/// An artifact, mapped read-only and checked. It runs nothing, and threads may share it.
class File {
 public:
  /// Where the bytes of a trusted file stay.
  enum class Storage {
    PrivateCopy,  ///< In memory that nobody can change, whatever happens to the file.
    InPlace,      ///< In the file. Whoever can write to it can change what has been checked.
  };

  /// Checks the structure, any signature, and the hashes of everything but the weights. Safe on any
  /// file.
  ///
  /// Throws Diagnostic: E606 if it is unreadable, E3601 if it is no artifact, E3602 if it is cut
  /// short, E3603 if it is damaged, and E3604 if it needs a newer Runtime.
  [[nodiscard]] static File open(const std::string& path);
  /// As `open`, and checks the weights too. Anyone may have signed it, or nobody.
  [[nodiscard]] static File open_verified(const std::string& path);
  /// As `open_verified`, for a file that one of `keys` has signed.
  ///
  /// Also throws E3620 if it has no signature, E3621 if another key made it, and E3622 if the copy
  /// cannot be made.
  [[nodiscard]] static File open_trusted(const std::string& path, std::span<const PublicKey> keys,
                                         Storage storage = Storage::PrivateCopy);

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] std::uint64_t size() const { return size_; }
  /// A hash over the hashes of all sections: equal for equal artifacts, however they are signed.
  [[nodiscard]] const std::array<std::uint8_t, 32>& digest() const { return digest_; }
  /// The key that has signed `digest`, if any.
  [[nodiscard]] const std::optional<PublicKey>& signer() const { return signer_; }
  /// Its payloads point into the mapping, each at the start of a page, and keep it alive.
  [[nodiscard]] const Contents& contents() const { return contents_; }
  [[nodiscard]] const std::vector<Section>& sections() const { return sections_; }

 private:
  friend class FileReader;

  File() = default;

  std::string path_;
  std::uint64_t size_ = 0;
  std::array<std::uint8_t, 32> digest_{};
  std::optional<PublicKey> signer_;
  Contents contents_;
  std::vector<Section> sections_;
};

}  // namespace Mln::Package
