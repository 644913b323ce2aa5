!row = tensor<4xf32>

util.func private @test.first(!row, !row) -> !row attributes {iree.abi.model = "coarse-fences"}
util.func private @test.second(!row, !row) -> !row attributes {iree.abi.model = "coarse-fences"}
util.func private @test.third(!row, !row) -> !row attributes {iree.abi.model = "coarse-fences"}
// Without fences.
util.func private @test.blocking(!row, !row) -> !row
util.func private @test.mixed(tensor<?xf32>, i32, i64, f32, tensor<?xf32>, tensor<2x3xi32>)
    -> (tensor<?xf32>, tensor<2x3xi32>) attributes {iree.abi.model = "coarse-fences"}

// first(x) + third(second(x + x) ^ 2)
func.func @branches(%x: !row) -> !row {
  %a = util.call @test.first(%x, %x) : (!row, !row) -> !row
  %y = arith.addf %x, %x : !row
  %b = util.call @test.second(%y, %x) : (!row, !row) -> !row
  %z = arith.mulf %b, %b : !row
  %c = util.call @test.third(%z, %x) : (!row, !row) -> !row
  %r = arith.addf %a, %c : !row
  return %r : !row
}

// first(x + x), whose input the graph then changes for `second`. IREE would do that in place.
func.func @overwrites(%x: !row) -> (!row, !row) {
  %y = arith.addf %x, %x : !row
  %a = util.call @test.first(%y, %x) : (!row, !row) -> !row
  %zeros = arith.constant dense<0.0> : tensor<2xf32>
  %copy = flow.dispatch.region -> (!row) {
    %room = tensor.empty() : !row
    %same = linalg.copy ins(%y : !row) outs(%room : !row) -> !row
    flow.return %same : !row
  }
  %z = tensor.insert_slice %zeros into %copy[0] [2] [1] : tensor<2xf32> into !row
  %b = util.call @test.second(%z, %x) : (!row, !row) -> !row
  return %a, %b : !row, !row
}

// value = first(value) + x, `count` times
func.func @repeats(%x: !row, %count: i32) -> !row {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %end = arith.index_cast %count : i32 to index
  %r = scf.for %i = %zero to %end step %one iter_args(%value = %x) -> (!row) {
    %a = util.call @test.first(%value, %x) : (!row, !row) -> !row
    %next = arith.addf %a, %x : !row
    scf.yield %next : !row
  }
  return %r : !row
}

// blocking(x + x) ^ 2
func.func @blocks(%x: !row) -> !row {
  %y = arith.addf %x, %x : !row
  %a = util.call @test.blocking(%y, %x) : (!row, !row) -> !row
  %r = arith.mulf %a, %a : !row
  return %r : !row
}

func.func @mixes(%x: tensor<?xf32>, %i: i32, %f: f32) -> (tensor<?xf32>, tensor<2x3xi32>) {
  %wide = arith.constant -5000000000 : i64
  %like = tensor.empty() : tensor<2x3xi32>
  %r:2 = util.call @test.mixed(%x, %i, %wide, %f, %x, %like)
      : (tensor<?xf32>, i32, i64, f32, tensor<?xf32>, tensor<2x3xi32>)
      -> (tensor<?xf32>, tensor<2x3xi32>)
  return %r#0, %r#1 : tensor<?xf32>, tensor<2x3xi32>
}
