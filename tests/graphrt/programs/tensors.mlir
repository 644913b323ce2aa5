// Graphs whose results must equal those of IREE's own runtime. They share a module, because each
// run of the compiler takes seconds.

util.global private @first = #flow.parameter.named<"model"::"first"> : tensor<4x8xf32>
util.global private @second = #flow.parameter.named<"model"::"second"> : tensor<8x3xf32>
util.global private mutable @total = #flow.parameter.named<"model"::"total"> : tensor<4xf32>

// Static shapes: the commands are recorded once, and the buffers bound at each call.
func.func @static_chain(%a: tensor<96x80xf32>, %b: tensor<80x96xf32>) -> tensor<96x80xf32> {
  %product = stablehlo.dot %a, %b : (tensor<96x80xf32>, tensor<80x96xf32>) -> tensor<96x96xf32>
  %squashed = stablehlo.tanh %product : tensor<96x96xf32>
  %result = stablehlo.dot %squashed, %a : (tensor<96x96xf32>, tensor<96x80xf32>) -> tensor<96x80xf32>
  return %result : tensor<96x80xf32>
}

func.func @layers(%x: tensor<?x4xf32>) -> tensor<?x3xf32> {
  %first = util.global.load @first : tensor<4x8xf32>
  %second = util.global.load @second : tensor<8x3xf32>
  %hidden = stablehlo.dot %x, %first : (tensor<?x4xf32>, tensor<4x8xf32>) -> tensor<?x8xf32>
  %result = stablehlo.dot %hidden, %second : (tensor<?x8xf32>, tensor<8x3xf32>) -> tensor<?x3xf32>
  return %result : tensor<?x3xf32>
}

func.func @several_results(%x: tensor<?x?xf32>) -> (tensor<?xf32>, tensor<?x?xi1>, tensor<?x?xf16>, tensor<?x?xf32>, index) {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %sums = stablehlo.reduce(%x init: %zero) applies stablehlo.add across dimensions = [1]
      : (tensor<?x?xf32>, tensor<f32>) -> tensor<?xf32>
  %negated = stablehlo.negate %x : tensor<?x?xf32>
  %positive = stablehlo.compare GT, %x, %negated : (tensor<?x?xf32>, tensor<?x?xf32>) -> tensor<?x?xi1>
  %half = stablehlo.convert %x : (tensor<?x?xf32>) -> tensor<?x?xf16>
  %axis = arith.constant 1 : index
  %columns = tensor.dim %x, %axis : tensor<?x?xf32>
  return %sums, %positive, %half, %x, %columns
      : tensor<?xf32>, tensor<?x?xi1>, tensor<?x?xf16>, tensor<?x?xf32>, index
}

func.func @three_dimensional_grid(%x: tensor<?x?x?xi32>) -> tensor<?x?x?xi32> {
  %turned = stablehlo.transpose %x, dims = [2, 0, 1] : (tensor<?x?x?xi32>) -> tensor<?x?x?xi32>
  return %turned : tensor<?x?x?xi32>
}

// The trip count depends on the data, so the host reads a value back in each round.
func.func @collatz(%start: tensor<i32>) -> (tensor<i32>, tensor<i32>) {
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %one = stablehlo.constant dense<1> : tensor<i32>
  %two = stablehlo.constant dense<2> : tensor<i32>
  %three = stablehlo.constant dense<3> : tensor<i32>
  %end:3 = stablehlo.while(%n = %start, %steps = %zero, %peak = %start) : tensor<i32>, tensor<i32>, tensor<i32>
  cond {
    %more = stablehlo.compare NE, %n, %one : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  } do {
    %parity = stablehlo.remainder %n, %two : tensor<i32>
    %even = stablehlo.compare EQ, %parity, %zero : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %next = "stablehlo.if"(%even) ({
      %half = stablehlo.divide %n, %two : tensor<i32>
      stablehlo.return %half : tensor<i32>
    }, {
      %triple = stablehlo.multiply %n, %three : tensor<i32>
      %more = stablehlo.add %triple, %one : tensor<i32>
      stablehlo.return %more : tensor<i32>
    }) : (tensor<i1>) -> tensor<i32>
    %counted = stablehlo.add %steps, %one : tensor<i32>
    %highest = stablehlo.maximum %peak, %next : tensor<i32>
    stablehlo.return %next, %counted, %highest : tensor<i32>, tensor<i32>, tensor<i32>
  }
  return %end#1, %end#2 : tensor<i32>, tensor<i32>
}

// The two tensors swap places in each round, and temporaries are reused between rounds.
func.func @fibonacci(%a: tensor<?xf32>, %b: tensor<?xf32>, %rounds: i32) -> (tensor<?xf32>, tensor<?xf32>) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %end:2 = scf.for %round = %zero to %rounds step %one iter_args(%older = %a, %newer = %b)
      -> (tensor<?xf32>, tensor<?xf32>) : i32 {
    %sum = stablehlo.add %older, %newer : tensor<?xf32>
    scf.yield %newer, %sum : tensor<?xf32>, tensor<?xf32>
  }
  return %end#0, %end#1 : tensor<?xf32>, tensor<?xf32>
}

func.func @append(%row: tensor<4xf32>, %position: i32, %cache: tensor<64xf32> {iree.abi.output = 1 : index})
    -> (tensor<f32>, tensor<64xf32>) {
  %at = arith.index_cast %position : i32 to index
  %updated = flow.tensor.update %row, %cache[%at] : tensor<4xf32> -> %cache as tensor<64xf32>
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %sum = stablehlo.reduce(%updated init: %zero) applies stablehlo.add across dimensions = [0]
      : (tensor<64xf32>, tensor<f32>) -> tensor<f32>
  return %sum, %updated : tensor<f32>, tensor<64xf32>
}

func.func @accumulate(%x: tensor<4xf32>) -> tensor<4xf32> {
  %before = util.global.load @total : tensor<4xf32>
  %after = stablehlo.add %before, %x : tensor<4xf32>
  util.global.store %after, @total : tensor<4xf32>
  return %after : tensor<4xf32>
}

func.func @fills(%count: index, %byte: i8, %number: f32) -> (tensor<?xi8>, tensor<?xi16>, tensor<?xf32>, tensor<?xi64>) {
  %short = arith.constant -2 : i16
  %long = arith.constant 81985529216486895 : i64
  %bytes = flow.tensor.splat %byte : tensor<?xi8>{%count}
  %shorts = flow.tensor.splat %short : tensor<?xi16>{%count}
  %numbers = flow.tensor.splat %number : tensor<?xf32>{%count}
  %longs = flow.tensor.splat %long : tensor<?xi64>{%count}
  return %bytes, %shorts, %numbers, %longs : tensor<?xi8>, tensor<?xi16>, tensor<?xf32>, tensor<?xi64>
}

func.func @tail_and_constant(%x: tensor<?xi32>, %start: index) -> (tensor<?xi32>, tensor<5xi32>) {
  %axis = arith.constant 0 : index
  %size = tensor.dim %x, %axis : tensor<?xi32>
  %length = arith.subi %size, %start : index
  %tail = flow.tensor.slice %x[%start for %length] : tensor<?xi32>{%size} -> tensor<?xi32>{%length}
  %primes = arith.constant dense<[2, 3, 5, 7, 11]> : tensor<5xi32>
  return %tail, %primes : tensor<?xi32>, tensor<5xi32>
}

func.func @elements(%x: tensor<3xi64>, %y: tensor<3xf32>, %value: f32) -> (i64, tensor<3xf32>) {
  %one = arith.constant 1 : index
  %element = tensor.extract %x[%one] : tensor<3xi64>
  %changed = flow.tensor.store %value, %y[%one] : tensor<3xf32>
  return %element, %changed : i64, tensor<3xf32>
}

func.func @sort(%x: tensor<33xf32>) -> tensor<33xf32> {
  %sorted = "stablehlo.sort"(%x) ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %less = stablehlo.compare LT, %a, %b : (tensor<f32>, tensor<f32>) -> tensor<i1>
    stablehlo.return %less : tensor<i1>
  }) {dimension = 0 : i64} : (tensor<33xf32>) -> tensor<33xf32>
  return %sorted : tensor<33xf32>
}

func.func @multiply(%a: tensor<?xf32>, %b: tensor<?xf32>) -> tensor<?xf32> {
  %product = stablehlo.multiply %a, %b : tensor<?xf32>
  return %product : tensor<?xf32>
}
