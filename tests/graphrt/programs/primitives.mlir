// Graphs that call the kernel primitive `test_scale`, for graphrt_test.cpp.

util.global private @weights = #flow.parameter.named<"model"::"weights"> : tensor<16xf32>
util.global private mutable @calls = 0 : i32

// output = input * factor, with a tile for each element.
stream.executable private @kernels {
  stream.executable.export public @scale workgroups(%count: index) -> (index, index, index) {
    %one = arith.constant 1 : index
    stream.return %count, %one, %one : index, index, index
  }
  builtin.module {
    func.func private @test_scale(memref<i8>, index, memref<i8>, index, index, index, index) attributes {llvm.bareptr = true}
    func.func @scale(%factor: index, %x: !stream.binding, %y: !stream.binding) {
      %zero = arith.constant 0 : index
      %tile = stream.dispatch.workgroup.id[0] : index
      %tiles = stream.dispatch.workgroup.count[0] : index
      %xm = stream.binding.subspan %x[%zero] : !stream.binding -> memref<1xi8>
      %ym = stream.binding.subspan %y[%zero] : !stream.binding -> memref<1xi8>
      %xb, %xo, %xs, %xt = iree_codegen.extract_strided_metadata %xm : memref<1xi8> -> memref<i8>, index, index, index
      %yb, %yo, %ys, %yt = iree_codegen.extract_strided_metadata %ym : memref<1xi8> -> memref<i8>, index, index, index
      func.call @test_scale(%xb, %xo, %yb, %yo, %factor, %tile, %tiles)
          : (memref<i8>, index, memref<i8>, index, index, index, index) -> ()
      return
    }
  }
}

// Three dispatches in a row, with two temporaries between them.
func.func @cube(%x: tensor<?xf32>, %factor: i32) -> tensor<?xf32> {
  %axis = arith.constant 0 : index
  %n = tensor.dim %x, %axis : tensor<?xf32>
  %by = arith.index_cast %factor : i32 to index
  %once = flow.dispatch @kernels::@scale[%n](%by, %x) : (index, tensor<?xf32>{%n}) -> tensor<?xf32>{%n}
  %twice = flow.dispatch @kernels::@scale[%n](%by, %once) : (index, tensor<?xf32>{%n}) -> tensor<?xf32>{%n}
  %thrice = flow.dispatch @kernels::@scale[%n](%by, %twice) : (index, tensor<?xf32>{%n}) -> tensor<?xf32>{%n}
  return %thrice : tensor<?xf32>
}

func.func @scale_weights(%factor: i32) -> tensor<16xf32> {
  %n = arith.constant 16 : index
  %by = arith.index_cast %factor : i32 to index
  %weights = util.global.load @weights : tensor<16xf32>
  %scaled = flow.dispatch @kernels::@scale[%n](%by, %weights) : (index, tensor<16xf32>) -> tensor<16xf32>
  return %scaled : tensor<16xf32>
}

func.func @store(%row: tensor<2xf32>, %position: i32, %cache: tensor<4xf32> {iree.abi.output = 0 : index}) -> tensor<4xf32> {
  %at = arith.index_cast %position : i32 to index
  %updated = flow.tensor.update %row, %cache[%at] : tensor<2xf32> -> %cache as tensor<4xf32>
  return %updated : tensor<4xf32>
}

func.func @count_calls() -> i32 {
  %one = arith.constant 1 : i32
  %before = util.global.load @calls : i32
  %after = arith.addi %before, %one : i32
  util.global.store %after, @calls : i32
  return %after : i32
}

// Never ends for 1, and submits nothing.
func.func @power_until_zero(%start: i32) -> i32 {
  %zero = arith.constant 0 : i32
  cf.br ^loop(%start : i32)
^loop(%value: i32):
  %next = arith.muli %value, %value : i32
  %done = arith.cmpi eq, %next, %zero : i32
  cf.cond_br %done, ^end, ^loop(%next : i32)
^end:
  return %value : i32
}

func.func @divide(%a: i32, %b: i32) -> i32 {
  %quotient = arith.divsi %a, %b : i32
  return %quotient : i32
}
