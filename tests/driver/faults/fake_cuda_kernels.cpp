// The fake's modules, launches and graphs.

#include <cstring>
#include <list>

#include "fake_cuda.hpp"

namespace FakeCuda {
namespace {

using namespace M::Cuda;

struct Function {
  std::string name;
  std::vector<std::size_t> parameter_sizes;
  CUmodule module;
};

struct Module : Object {
  std::string ptx;
  std::list<Function> functions;
};

/// An executable one has a copy of its source's nodes.
struct Graph : Object {
  CUgraph source = nullptr;
  std::deque<Work> nodes;
};

Graph& graph_of(const void* handle, const char* kind) {
  return static_cast<Graph&>(find(handle, kind));
}

Work work_of(const CUDA_KERNEL_NODE_PARAMS& launch) {
  const auto& function = *reinterpret_cast<const Function*>(launch.func);
  find(function.module, "module");
  require(launch.extra == nullptr && launch.kern == nullptr, "a launch has two kinds of arguments");
  Work work{function.name,
            {},
            {launch.gridDimX, launch.gridDimY, launch.gridDimZ, launch.blockDimX, launch.blockDimY,
             launch.blockDimZ}};
  for (const unsigned extent : work.grid) require(extent != 0, "a grid is empty");
  for (const std::size_t size : function.parameter_sizes) {
    const void* argument = launch.kernelParams[work.arguments.size()];
    std::memcpy(&work.arguments.emplace_back(), argument, size);
    if (size == sizeof(CUdeviceptr)) require_memory(work.arguments.back(), 1);
  }
  return work;
}

}  // namespace

void enqueue(CUstream stream, const Work& work) {
  stream_of(stream).pending.emplace_back([work] { state().log.push_back(work); });
}

}  // namespace FakeCuda

namespace M::Cuda {

using namespace FakeCuda;

extern "C" {

CUresult cuModuleLoadDataEx(CUmodule* module, const void* image, unsigned count,
                            CUjit_option* options, void** values) {
  FAKE_ENTER();
  const std::string ptx = static_cast<const char*>(image);
  if (ptx.find(".target sm_80") == ptx.npos) {
    require(count == 2 && options[0] == CU_JIT_ERROR_LOG_BUFFER &&
                options[1] == CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES,
            "there is no room for the log");
    std::snprintf(static_cast<char*>(values[0]), reinterpret_cast<std::size_t>(values[1]),
                  "unknown target");
    return 218;
  }
  make<CUmodule, Module>(module, "module").ptx = ptx;
  return CUDA_SUCCESS;
}

CUresult cuModuleUnload(CUmodule module) {
  return destroy(__func__, module, "module");
}

CUresult cuModuleGetFunction(CUfunction* handle, CUmodule module_handle, const char* name) {
  FAKE_ENTER();
  auto& module = static_cast<Module&>(find(module_handle, "module"));
  const std::string& ptx = module.ptx;
  const std::size_t start = ptx.find(std::string(".entry ") + name + "(");
  if (start == ptx.npos) return 500;
  Function& function = module.functions.emplace_back(Function{name, {}, module_handle});
  const std::string marker = ".param .";
  for (auto at = ptx.find(marker, start); at < ptx.find(')', start);
       at = ptx.find(marker, at + 1)) {
    function.parameter_sizes.push_back(std::stoi(ptx.substr(at + marker.size() + 1, 2)) / 8);
  }
  *handle = reinterpret_cast<CUfunction>(&function);
  return CUDA_SUCCESS;
}

CUresult cuFuncSetAttribute(CUfunction, CUfunction_attribute, int) {
  FAKE_ENTER();
  return CUDA_SUCCESS;
}

CUresult cuLaunchKernel(CUfunction function, unsigned x, unsigned y, unsigned z, unsigned block_x,
                        unsigned block_y, unsigned block_z, unsigned shared_bytes, CUstream stream,
                        void** parameters, void** extra) {
  FAKE_ENTER();
  enqueue(stream,
          work_of({function, x, y, z, block_x, block_y, block_z, shared_bytes, parameters, extra}));
  return CUDA_SUCCESS;
}

CUresult cuGraphCreate(CUgraph* graph, unsigned flags) {
  FAKE_ENTER();
  require(flags == 0, "`cuGraphCreate` takes no flags");
  make<CUgraph, Graph>(graph, "graph");
  return CUDA_SUCCESS;
}

CUresult cuGraphAddKernelNode_v2(CUgraphNode* node, CUgraph handle, const CUgraphNode* before,
                                 std::size_t count, const CUDA_KERNEL_NODE_PARAMS* launch) {
  FAKE_ENTER();
  std::deque<Work>& nodes = graph_of(handle, "graph").nodes;
  require(nodes.empty() ? count == 0
                        : count == 1 && *before == reinterpret_cast<CUgraphNode>(&nodes.back()),
          "a node may run before the one that was added before it");
  *node = reinterpret_cast<CUgraphNode>(&nodes.emplace_back(work_of(*launch)));
  return CUDA_SUCCESS;
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec* handle, CUgraph source, unsigned long long) {
  FAKE_ENTER();
  Graph& executable = make<CUgraphExec, Graph>(handle, "executable graph");
  executable.source = source;
  executable.nodes = graph_of(source, "graph").nodes;
  return CUDA_SUCCESS;
}

CUresult cuGraphExecKernelNodeSetParams_v2(CUgraphExec handle, CUgraphNode node,
                                           const CUDA_KERNEL_NODE_PARAMS* launch) {
  FAKE_ENTER();
  Graph& executable = graph_of(handle, "executable graph");
  std::deque<Work>& originals = graph_of(executable.source, "graph").nodes;
  for (std::size_t index = 0; index < originals.size(); ++index) {
    if (node != reinterpret_cast<CUgraphNode>(&originals[index])) continue;
    executable.nodes[index] = work_of(*launch);
    return CUDA_SUCCESS;
  }
  require(false, "a node is not of the graph's source");
  return 1;
}

CUresult cuGraphLaunch(CUgraphExec handle, CUstream stream) {
  FAKE_ENTER();
  for (const Work& node : graph_of(handle, "executable graph").nodes) enqueue(stream, node);
  return CUDA_SUCCESS;
}

CUresult cuGraphExecDestroy(CUgraphExec graph) {
  return destroy(__func__, graph, "executable graph");
}

CUresult cuGraphDestroy(CUgraph graph) {
  return destroy(__func__, graph, "graph");
}
}

}  // namespace M::Cuda
