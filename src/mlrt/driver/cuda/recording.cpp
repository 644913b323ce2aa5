#include "mlrt/driver/cuda/recording.hpp"

#include <algorithm>
#include <deque>
#include <list>

#include "mlrt/driver/cuda/module.hpp"

namespace M::Cuda {
namespace {

using Gpu::Batch;
using Gpu::Step;

/// A launch, as CUDA takes it. CUDA copies the arguments, so one object serves all.
class LaunchArguments {
 public:
  const CUDA_KERNEL_NODE_PARAMS& of(const Batch& batch, const Step& step) {
    addresses_.resize(step.region_count);
    std::ranges::transform(batch.regions_of(step), addresses_.begin(), address_of);
    pointers_.clear();
    for (CUdeviceptr& address : addresses_) pointers_.push_back(&address);
    for (const std::uint32_t& constant : batch.constants_of(step)) {
      pointers_.push_back(const_cast<std::uint32_t*>(&constant));
    }
    const auto& function = static_cast<const Function&>(*step.kernel);
    const auto& [grid, block] = std::tie(step.workgroups, function.threads);
    return launch_ = {function.handle, grid[0],  grid[1],  grid[2],
                      block[0],        block[1], block[2], function.shared_bytes,
                      pointers_.data()};
  }

 private:
  std::vector<CUdeviceptr> addresses_;
  std::vector<void*> pointers_;
  CUDA_KERNEL_NODE_PARAMS launch_{};
};

/// A chain of launches.
struct Graph {
  explicit Graph(const CudaBackend& backend)
      : source(backend, backend.api().cuGraphDestroy),
        executable(backend, backend.api().cuGraphExecDestroy) {}

  struct Node {
    std::size_t step;
    CUgraphNode handle;
  };

  /// Kept because its nodes name those of `executable`.
  Owned<CUgraph> source;
  Owned<CUgraphExec> executable;
  std::vector<Node> nodes;
};

bool has_same_kernels(const Batch& a, const Batch& b) {
  return std::ranges::equal(a.steps, b.steps, [](const Step& x, const Step& y) {
    return x.kind == y.kind && x.kernel == y.kernel;
  });
}

bool has_same_arguments(const Batch& a, const Batch& b, std::size_t index) {
  const Step& x = a.steps[index];
  const Step& y = b.steps[index];
  return x.workgroups == y.workgroups && std::ranges::equal(a.constants_of(x), b.constants_of(y)) &&
         std::ranges::equal(a.regions_of(x), b.regions_of(y), {}, address_of, address_of);
}

class GraphRecording final : public Gpu::Recording {
 public:
  GraphRecording(CudaBackend& backend, CudaStream& stream)
      : backend_(backend),
        api_(backend.api()),
        stream_(stream),
        end_(backend, api_.cuEventDestroy_v2) {
    const CudaBackend::Scope scope(backend);
    backend.check("cuEventCreate", end_.create(api_.cuEventCreate, CU_EVENT_DISABLE_TIMING));
  }

  void record(const Batch& batch, const Batch* previous) override {
    batch_ = &batch;
    if (previous == nullptr || !has_same_kernels(batch, *previous)) {
      graphs_.reset();
      has_run_ = false;
    }
    if (!graphs_) return;
    const CudaBackend::Scope scope(backend_);
    for (const Graph& graph : *graphs_) {
      for (const auto& [step, node] : graph.nodes) {
        if (has_same_arguments(batch, *previous, step)) continue;
        backend_.check("cuGraphExecKernelNodeSetParams",
                       api_.cuGraphExecKernelNodeSetParams_v2(
                           graph.executable.get(), node, &arguments_.of(batch, batch.steps[step])));
      }
    }
  }

  void launch() override {
    const CudaBackend::Scope scope(backend_);
    // Making a graph costs more than one launch of it saves.
    if (has_run_ && !graphs_) graphs_ = make_graphs();
    try {
      enqueue();
      backend_.check("cuEventRecord", api_.cuEventRecord(end_.get(), stream_.handle()));
    } catch (...) {
      api_.cuStreamSynchronize(stream_.handle());
      throw;
    }
    has_run_ = true;
  }

  bool has_ended() override {
    const CudaBackend::Scope scope(backend_);
    // `wait` reports a failure.
    return api_.cuEventQuery(end_.get()) != CUDA_ERROR_NOT_READY;
  }

  void wait() override {
    const CudaBackend::Scope scope(backend_);
    const CUresult result = api_.cuEventSynchronize(end_.get());
    if (result != CUDA_SUCCESS) backend_.raise_lost(describe(api_, "cuEventSynchronize", result));
  }

  std::vector<std::int64_t> timestamps() override {
    const CudaBackend::Scope scope(backend_);
    std::vector<std::int64_t> times(stamp_count_);
    for (std::size_t index = 1; index < times.size(); ++index) {
      // From the one before, since a float from the first would lose the microseconds.
      float ms = 0;
      backend_.check("cuEventElapsedTime",
                     api_.cuEventElapsedTime(&ms, stamps_[index - 1].get(), stamps_[index].get()));
      times[index] = times[index - 1] + static_cast<std::int64_t>(1e6 * ms);
    }
    return times;
  }

 private:
  std::list<Graph> make_graphs() {
    std::list<Graph> graphs;
    std::vector<std::size_t> run;
    const auto end_run = [&] {
      if (run.size() > 1) build(graphs.emplace_back(backend_), run);
      run.clear();
    };
    for (std::size_t index = 0; index < batch_->steps.size(); ++index) {
      const Step::Kind kind = batch_->steps[index].kind;
      if (kind == Step::Kind::Launch) {
        run.push_back(index);
      } else if (kind != Step::Kind::Barrier) {
        end_run();
      }
    }
    end_run();
    return graphs;
  }

  void build(Graph& graph, std::span<const std::size_t> steps) {
    backend_.check("cuGraphCreate", graph.source.create(api_.cuGraphCreate, 0U));
    for (const std::size_t step : steps) {
      const CUgraphNode* before = graph.nodes.empty() ? nullptr : &graph.nodes.back().handle;
      CUgraphNode node = nullptr;
      backend_.check(
          "cuGraphAddKernelNode",
          api_.cuGraphAddKernelNode_v2(&node, graph.source.get(), before, before != nullptr ? 1 : 0,
                                       &arguments_.of(*batch_, batch_->steps[step])));
      graph.nodes.push_back({step, node});
    }
    backend_.check("cuGraphInstantiate", graph.executable.create(api_.cuGraphInstantiateWithFlags,
                                                                 graph.source.get(), 0ULL));
  }

  void enqueue() {
    stamp_count_ = 0;
    std::size_t next = 0;
    const auto enqueue_up_to = [&](std::size_t end) {
      for (; next < end; ++next) enqueue(batch_->steps[next]);
    };
    if (graphs_) {
      for (const Graph& graph : *graphs_) {
        enqueue_up_to(graph.nodes.front().step);
        backend_.check("cuGraphLaunch",
                       api_.cuGraphLaunch(graph.executable.get(), stream_.handle()));
        next = graph.nodes.back().step + 1;
      }
    }
    enqueue_up_to(batch_->steps.size());
  }

  void enqueue(const Step& step) {
    const auto regions = batch_->regions_of(step);
    const auto constants = batch_->constants_of(step);
    CUstream stream = stream_.handle();
    switch (step.kind) {
      case Step::Kind::Launch: {
        const CUDA_KERNEL_NODE_PARAMS& one = arguments_.of(*batch_, step);
        return backend_.check(
            "cuLaunchKernel",
            api_.cuLaunchKernel(one.func, one.gridDimX, one.gridDimY, one.gridDimZ, one.blockDimX,
                                one.blockDimY, one.blockDimZ, one.sharedMemBytes, stream,
                                one.kernelParams, nullptr));
      }
      case Step::Kind::Copy:
        return backend_.check("cuMemcpyAsync",
                              api_.cuMemcpyAsync(address_of(regions[1]), address_of(regions[0]),
                                                 regions[1].length, stream));
      case Step::Kind::Fill:
        return backend_.check(
            "cuMemsetD32Async",
            api_.cuMemsetD32Async(address_of(regions[0]), constants[0],
                                  regions[0].length / sizeof constants[0], stream));
      case Step::Kind::Product:
        return stream_.multiply(regions, constants);
      case Step::Kind::Timestamp:
        return backend_.check("cuEventRecord", api_.cuEventRecord(next_stamp(), stream));
      case Step::Kind::Barrier:
        return;
    }
  }

  CUevent next_stamp() {
    if (stamp_count_ == stamps_.size()) stamps_.emplace_back(backend_, api_.cuEventDestroy_v2);
    Owned<CUevent>& stamp = stamps_[stamp_count_++];
    if (stamp.get() == nullptr) {
      backend_.check("cuEventCreate", stamp.create(api_.cuEventCreate, CU_EVENT_DEFAULT));
    }
    return stamp.get();
  }

  CudaBackend& backend_;
  const Api& api_;
  CudaStream& stream_;
  Owned<CUevent> end_;
  const Batch* batch_ = nullptr;
  bool has_run_ = false;
  std::optional<std::list<Graph>> graphs_;
  std::deque<Owned<CUevent>> stamps_;
  std::size_t stamp_count_ = 0;
  LaunchArguments arguments_;
};

}  // namespace

std::unique_ptr<Gpu::Recording> create_recording(CudaBackend& backend, CudaStream& stream) {
  return std::make_unique<GraphRecording>(backend, stream);
}

}  // namespace M::Cuda
