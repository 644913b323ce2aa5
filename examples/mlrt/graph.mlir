// sort(x) + running_sum(x * x), where both functions are the host's.

// A primitive's last operand only gives the dtype and the shape of its result.
util.func private @demo.sort(tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
    attributes {iree.abi.model = "coarse-fences"}
util.func private @demo.running_sum(tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
    attributes {iree.abi.model = "coarse-fences"}

func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
  %sorted = util.call @demo.sort(%x, %x) : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  %squares = arith.mulf %x, %x : tensor<4xf32>
  %sums = util.call @demo.running_sum(%squares, %x)
      : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  %result = arith.addf %sorted, %sums : tensor<4xf32>
  return %result : tensor<4xf32>
}
