// The kernel of the primitive `mln_mirror`. IREE compiles it only so that the test has it as both
// SPIR-V and PTX. Its bindings are input, weights, output, scratch and status.
//
// On a grid of one row it copies the weights to the scratch memory, and sets the status if one is
// -1. On a grid of two rows it adds the scratch memory, backwards, to the input.

#layout = #hal.pipeline.layout<constants = 3, bindings = [
  #hal.pipeline.binding<storage_buffer, ReadOnly>,
  #hal.pipeline.binding<storage_buffer, ReadOnly>,
  #hal.pipeline.binding<storage_buffer>,
  #hal.pipeline.binding<storage_buffer>,
  #hal.pipeline.binding<storage_buffer>
]>

hal.executable.source public @mirror {
  hal.executable.export public @main ordinal(0) layout(#layout) count(%device: !hal.device, %x: index, %y: index, %z: index) -> (index, index, index) {
    hal.return %x, %y, %z : index, index, index
  } attributes {workgroup_size = [1 : index, 1 : index, 1 : index]}
  builtin.module {
    func.func @main() {
      %zero = arith.constant 0 : index
      %one = arith.constant 1 : index
      %failed = arith.constant 1 : i32
      %bad = arith.constant -1 : i32
      %input = hal.interface.binding.subspan layout(#layout) binding(0) alignment(4) flags(ReadOnly) : memref<4096xi32>
      %weights = hal.interface.binding.subspan layout(#layout) binding(1) alignment(4) flags(ReadOnly) : memref<4096xi32>
      %output = hal.interface.binding.subspan layout(#layout) binding(2) alignment(4) : memref<4096xi32>
      %scratch = hal.interface.binding.subspan layout(#layout) binding(3) alignment(4) : memref<4096xi32>
      %status = hal.interface.binding.subspan layout(#layout) binding(4) alignment(4) : memref<1xi32>
      %i = hal.interface.workgroup.id[0] : index
      %row = hal.interface.workgroup.id[1] : index
      %count = hal.interface.workgroup.count[0] : index
      %rows = hal.interface.workgroup.count[1] : index
      %is_first = arith.cmpi eq, %rows, %one : index
      scf.if %is_first {
        %weight = memref.load %weights[%i] : memref<4096xi32>
        memref.store %weight, %scratch[%i] : memref<4096xi32>
        %is_bad = arith.cmpi eq, %weight, %bad : i32
        scf.if %is_bad {
          memref.store %failed, %status[%zero] : memref<1xi32>
        }
      }
      %is_second = arith.cmpi eq, %row, %one : index
      scf.if %is_second {
        %last = arith.subi %count, %one : index
        %mirrored = arith.subi %last, %i : index
        %a = memref.load %input[%i] : memref<4096xi32>
        %b = memref.load %scratch[%mirrored] : memref<4096xi32>
        %sum = arith.addi %a, %b : i32
        memref.store %sum, %output[%i] : memref<4096xi32>
      }
      return
    }
  }
}
