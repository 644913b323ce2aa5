#include "tensor_call.hpp"

#include <algorithm>
#include <filesystem>

#include <mln/runtime/buffer_dtype.hpp>

#include "base/atomic_file.hpp"
#include "base/npy.hpp"
#include "io.hpp"
#include "runtime/names.hpp"

namespace Mln::Tool {
namespace {

constexpr Error kUnwritable{607, "cannot make the folder `{}`: {}"};
constexpr Error kNameRequired{3140, "there is no single graph to give the tensors to"};
constexpr Error kNoGraph{3141, "there is no graph entrypoint `{}`"};
constexpr Error kMisfit{3161, "graph `{}` does not take these tensors: {}"};
constexpr Error kNoNumpyType{3162, "result {} is {}, which NumPy cannot store"};
constexpr Error kHooked{3163, "entrypoint `{}` has a hook, which works on bytes, not on tensors"};

/// A name that `--entry` may give.
struct Candidate {
  std::string name;
  const Package::Graph* graph;
};

const Package::Graph& find_graph(const Package::Contents& contents,
                                 const std::optional<std::string>& entry) {
  std::vector<Candidate> candidates;
  for (const Package::Entrypoint& each : contents.entrypoints) {
    if (each.kind != Package::Entrypoint::Kind::Graph) continue;
    candidates.push_back(
        {each.name, &*std::ranges::find(contents.graphs, each.module, &Package::Graph::name)});
  }
  const std::size_t public_count = candidates.size();
  for (const Package::Graph& graph : contents.graphs) {
    if (std::ranges::count(candidates, graph.entrypoint, &Candidate::name) != 0) continue;
    candidates.push_back({graph.entrypoint, &graph});
  }

  auto found =
      std::ranges::find(candidates, entry.value_or(contents.default_entrypoint), &Candidate::name);
  if (!entry && found == candidates.end() && (public_count == 1 || contents.graphs.size() == 1)) {
    found = candidates.begin();
  }
  if (found == candidates.end()) {
    raise((entry ? diagnostic(kNoGraph, *entry) : diagnostic(kNameRequired))
              .with_help(candidates.empty() ? "the artifact has no graph: use `--input` or `--file`"
                                            : "give `--entry` one of: " +
                                                  list_names(candidates, &Candidate::name)));
  }
  // A call by the graph's path would skip it.
  if (found->name != found->graph->entrypoint &&
      std::ranges::count(contents.hooks, found->name, &Package::Hook::route) != 0) {
    raise(diagnostic(kHooked, found->name)
              .with_help(message("`--entry {}` calls the graph alone", found->graph->entrypoint)));
  }
  return *found->graph;
}

bool has_shape(const Package::TensorType& type, const NpyArray& array) {
  return std::ranges::equal(type.shape, array.shape,
                            [](auto wanted, auto given) { return wanted < 0 || wanted == given; });
}

/// The Runtime would take one element of rank 0 for any shape, and cannot name files.
void check_fit(const Package::Graph& graph, const std::vector<std::string>& paths,
               const std::vector<NpyArray>& arrays) {
  std::string takes;
  std::string advice;
  for (const Package::Signature& signature : graph.signatures) {
    takes += (takes.empty() ? "it takes " : " or ") + types_text(signature.inputs);
    if (!std::ranges::equal(signature.inputs, arrays, has_shape)) continue;
    const auto [type, array] = std::ranges::mismatch(signature.inputs, arrays, {},
                                                     &Package::TensorType::dtype, &NpyArray::dtype);
    if (array == arrays.end()) return;
    if (!advice.empty() || numpy_name(type->dtype).empty()) continue;
    advice = message("; convert `{}` with `astype(\"{}\")`", paths[array - arrays.begin()],
                     numpy_name(type->dtype));
  }
  std::string given;
  for (std::size_t i = 0; i < arrays.size(); ++i) {
    given += message("{}`{}` is {}{}", i == 0 ? "" : ", ", paths[i], arrays[i].type_name,
                     arrays[i].shape);
  }
  raise(diagnostic(kMisfit, graph.entrypoint, given.empty() ? "there is no `--tensor`" : given)
            .with_help(takes + advice));
}

}  // namespace

TensorCall::TensorCall(const Package::Contents& contents, const RunOptions& options,
                       const std::function<std::string(std::size_t)>& read) {
  const Package::Graph& graph = find_graph(contents, options.entry);
  path_ = graph.entrypoint;

  std::vector<NpyArray> arrays;
  arrays.reserve(options.tensors.size());
  for (const std::string& path : options.tensors)
    arrays.push_back(parse_npy(read(arrays.size()), path));
  check_fit(graph, options.tensors, arrays);
  for (const NpyArray& array : arrays) {
    Buffer elements(array.elements.size(), array.shape);
    elements.write(std::as_bytes(std::span(array.elements)));
    inputs_.push_back(with_dtype(std::move(elements), array.dtype.value()));
  }
}

void save_tensors(const std::vector<Buffer>& results, const std::string& folder) {
  for (std::size_t i = 0; i < results.size(); ++i) {
    const DType dtype = dtype_of(results[i]).value();
    if (!numpy_name(dtype).empty()) continue;
    raise(diagnostic(kNoNumpyType, i, dtype).with_help("convert it to 8 bits in the graph"));
  }
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) raise(kUnwritable, folder, error.message());
  for (std::size_t i = 0; i < results.size(); ++i) {
    std::string bytes = npy_header(*dtype_of(results[i]), results[i].shape());
    const std::size_t start = bytes.size();
    bytes.resize(start + results[i].size());
    results[i].read(std::as_writable_bytes(std::span(bytes).subspan(start)));
    write_file(message("{}/{}.npy", folder, i), bytes);
  }
}

}  // namespace Mln::Tool
