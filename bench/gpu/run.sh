#!/usr/bin/env bash
# usage: ./run [vulkan] [cuda]
# Tests and measures those drivers, or else each one that has a device. Fails if a test does.
set -uo pipefail
cd "$(dirname "$(readlink -f "$0")")" || exit
export LD_LIBRARY_PATH=$PWD/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}

drivers=("$@")
if (($# == 0)); then
  for driver in vulkan cuda; do
    if bin/mln devices | grep -F "$driver://"; then drivers+=("$driver"); fi
  done
fi
if ((${#drivers[@]} == 0)); then
  echo "This machine has no Vulkan or CUDA device." >&2
  exit 1
fi

[[ -e llama.mln ]] || bin/bench_gpu_weights blank.mln llama.mln || exit
peer=$("${PYTHON:-python3}" torch_decode.py config.json 2>torch.log) ||
  echo "No comparison with PyTorch: $(tail -n 1 torch.log)"

status=0
for driver in "${drivers[@]}"; do
  echo "== $driver"
  # This also fails for an absent device, whose tests would only skip.
  bandwidth=$(bin/bench_gpu_bandwidth "$driver") || {
    status=1
    continue
  }
  for suite in driver_test gpu_kernels_test; do
    "bin/$suite" --gtest_brief=1 --gtest_filter="*/$driver" || status=1
  done
  bin/bench_gpu_decode llama.mln "$driver" "$bandwidth" ${peer:+"$peer"} || status=1
done
exit "$status"
