// Device functions for every driver. A workgroup is one thread, and takes one element.

#pair = #hal.pipeline.layout<constants = 2, bindings = [
  #hal.pipeline.binding<storage_buffer, ReadOnly>,
  #hal.pipeline.binding<storage_buffer>
]>

hal.executable.source public @kernels {
  hal.executable.export public @affine ordinal(0) layout(#pair) count(%device: !hal.device, %x: index, %y: index, %z: index) -> (index, index, index) {
    hal.return %x, %y, %z : index, index, index
  } attributes {workgroup_size = [1 : index, 1 : index, 1 : index]}
  builtin.module {
    // output = input * scale + bias, over a grid that is numbered row by row.
    func.func @affine() {
      %scale = hal.interface.constant.load layout(#pair) ordinal(0) : i32
      %bias = hal.interface.constant.load layout(#pair) ordinal(1) : i32
      %input = hal.interface.binding.subspan layout(#pair) binding(0) alignment(4) flags(ReadOnly) : memref<4096xi32>
      %output = hal.interface.binding.subspan layout(#pair) binding(1) alignment(4) : memref<4096xi32>
      %x = hal.interface.workgroup.id[0] : index
      %y = hal.interface.workgroup.id[1] : index
      %z = hal.interface.workgroup.id[2] : index
      %width = hal.interface.workgroup.count[0] : index
      %height = hal.interface.workgroup.count[1] : index
      %planes = arith.muli %z, %height : index
      %row = arith.addi %planes, %y : index
      %rows = arith.muli %row, %width : index
      %i = arith.addi %rows, %x : index
      %value = memref.load %input[%i] : memref<4096xi32>
      %scaled = arith.muli %value, %scale : i32
      %result = arith.addi %scaled, %bias : i32
      memref.store %result, %output[%i] : memref<4096xi32>
      return
    }
  }
}
