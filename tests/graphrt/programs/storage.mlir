// The VM's globals, lists, buffers, references, branches and calls, written in its own dialect.
vm.module @module {
  vm.global.i32 private mutable @small = 7 : i32
  vm.global.i64 private mutable @large = 8589934593 : i64
  vm.global.f32 private mutable @number = 0.5 : f32
  vm.global.ref private mutable @kept : !vm.buffer
  vm.rodata private @short_text "abc"
  vm.rodata private @long_text "abcdefghijklmnop"

  vm.export @globals
  vm.func @globals(%a: i32, %b: i64, %c: f32) -> (i32, i64, f32, i32, i64, f32, i64) {
    %old_small = vm.global.load.i32 @small : i32
    %old_large = vm.global.load.i64 @large : i64
    %old_number = vm.global.load.f32 @number : f32
    vm.global.store.i64 %b, @large : i64
    vm.call @store_globals(%a, %c) : (i32, f32) -> ()
    %small_address = vm.global.address @small : !util.ptr<i32>
    %small = vm.global.load.indirect.i32 %small_address : !util.ptr<i32> -> i32
    %large = vm.global.load.i64 @large : i64
    %number = vm.global.load.f32 @number : f32
    %kept = vm.global.load.ref @kept : !vm.buffer
    %length = vm.buffer.length %kept : !vm.buffer -> i64
    vm.return %old_small, %old_large, %old_number, %small, %large, %number, %length
        : i32, i64, f32, i32, i64, f32, i64
  }

  vm.func private @store_globals(%a: i32, %c: f32) attributes {inlining_policy = #util.inline.never} {
    vm.global.store.i32 %a, @small : i32
    vm.global.store.f32 %c, @number : f32
    %text = vm.const.ref.rodata @long_text : !vm.buffer
    vm.global.store.ref %text, @kept : !vm.buffer
    vm.return
  }

  vm.export @lists
  vm.func @lists(%a: i32, %b: i64, %c: f32) -> (i32, i32, i64, f32, i64) {
    %zero = vm.const.i32 0
    %one = vm.const.i32 1
    %two = vm.const.i32 2
    %three = vm.const.i32 3
    %five = vm.const.i32 5
    %list = vm.list.alloc %one : (i32) -> !vm.list<?>
    vm.list.reserve %list, %two : (!vm.list<?>, i32)
    vm.list.resize %list, %five : (!vm.list<?>, i32)
    %text = vm.const.ref.rodata @short_text : !vm.buffer
    vm.list.set.i32 %list, %zero, %a : (!vm.list<?>, i32, i32)
    vm.list.set.i64 %list, %one, %b : (!vm.list<?>, i32, i64)
    vm.list.set.f32 %list, %two, %c : (!vm.list<?>, i32, f32)
    vm.list.set.ref %list, %three, %text : (!vm.list<?>, i32, !vm.buffer)
    %size = vm.list.size %list : (!vm.list<?>) -> i32
    %small = vm.list.get.i32 %list, %zero : (!vm.list<?>, i32) -> i32
    %large = vm.list.get.i64 %list, %one : (!vm.list<?>, i32) -> i64
    %number = vm.list.get.f32 %list, %two : (!vm.list<?>, i32) -> f32
    %object = vm.list.get.ref %list, %three : (!vm.list<?>, i32) -> !vm.buffer
    %length = vm.buffer.length %object : !vm.buffer -> i64
    vm.return %size, %small, %large, %number, %length : i32, i32, i64, f32, i64
  }

  vm.export @buffers
  vm.func @buffers(%a: i32, %b: i64, %c: f32) -> (i32, i32, i32, i32, i32, i64, i64, i64, i64, f32, f32, i32, i32) {
    %alignment = vm.const.i32 16
    %n0 = vm.const.i64 0
    %n1 = vm.const.i64 1
    %n2 = vm.const.i64 2
    %n3 = vm.const.i64 3
    %n4 = vm.const.i64 4
    %n5 = vm.const.i64 5
    %n12 = vm.const.i64 12
    %n14 = vm.const.i64 14
    %n64 = vm.const.i64 64
    %bytes = vm.buffer.alloc %n64, %alignment : !vm.buffer
    vm.buffer.fill.i64 %bytes, %n1, %n5, %b : i64 -> !vm.buffer
    vm.buffer.fill.i32 %bytes, %n3, %n2, %a : i32 -> !vm.buffer
    vm.buffer.fill.i16 %bytes, %n12, %n3, %a : i32 -> !vm.buffer
    vm.buffer.fill.i8 %bytes, %n5, %n2, %a : i32 -> !vm.buffer
    vm.buffer.fill.f32 %bytes, %n12, %n2, %c : f32 -> !vm.buffer
    vm.buffer.store.i8 %a, %bytes[%n1] : i32 -> !vm.buffer
    vm.buffer.store.i16 %a, %bytes[%n1] : i32 -> !vm.buffer
    vm.buffer.store.i32 %a, %bytes[%n5] : i32 -> !vm.buffer
    vm.buffer.store.i64 %b, %bytes[%n4] : i64 -> !vm.buffer
    vm.buffer.store.f32 %c, %bytes[%n14] : f32 -> !vm.buffer
    %copy = vm.buffer.clone %bytes, %n0, %n64, %alignment : !vm.buffer -> !vm.buffer
    %same = vm.buffer.compare %bytes, %n0, %copy, %n0, %n64 : !vm.buffer, !vm.buffer
    %text = vm.const.ref.rodata @long_text : !vm.buffer
    vm.buffer.copy %text, %n2, %copy, %n14, %n3 : !vm.buffer -> !vm.buffer
    %still_same = vm.buffer.compare %bytes, %n0, %copy, %n0, %n64 : !vm.buffer, !vm.buffer
    %r0 = vm.buffer.load.i8.u %copy[%n1] : !vm.buffer -> i32
    %r1 = vm.buffer.load.i8.s %copy[%n1] : !vm.buffer -> i32
    %r2 = vm.buffer.load.i16.u %copy[%n1] : !vm.buffer -> i32
    %r3 = vm.buffer.load.i16.s %copy[%n1] : !vm.buffer -> i32
    %r4 = vm.buffer.load.i32 %copy[%n1] : !vm.buffer -> i32
    %r5 = vm.buffer.load.i64 %copy[%n1] : !vm.buffer -> i64
    %r6 = vm.buffer.load.i64 %copy[%n2] : !vm.buffer -> i64
    %r7 = vm.buffer.load.i64 %copy[%n3] : !vm.buffer -> i64
    %r8 = vm.buffer.load.i64 %copy[%n4] : !vm.buffer -> i64
    %r9 = vm.buffer.load.f32 %copy[%n12] : !vm.buffer -> f32
    %r10 = vm.buffer.load.f32 %copy[%n14] : !vm.buffer -> f32
    vm.return %r0, %r1, %r2, %r3, %r4, %r5, %r6, %r7, %r8, %r9, %r10, %same, %still_same
        : i32, i32, i32, i32, i32, i64, i64, i64, i64, f32, f32, i32, i32
  }

  vm.export @choices
  vm.func @choices(%a: i32, %b: i64, %c: f32) -> (i32, i64, f32, i64, i64, i32, i32, i64) {
    %ten = vm.const.i32 10
    %twenty = vm.const.i32 20
    %thirty = vm.const.i64 30
    %forty = vm.const.f32 40.0
    %short = vm.const.ref.rodata @short_text : !vm.buffer
    %long = vm.const.ref.rodata @long_text : !vm.buffer
    %small = vm.switch.i32 %a[%ten, %twenty] else %a : i32
    %large = vm.switch.i64 %a[%thirty, %thirty] else %b : i64
    %number = vm.switch.f32 %a[%c, %forty] else %c : f32
    %switched = vm.switch.ref %a[%long, %short] else %long : !vm.buffer
    %selected = vm.select.ref %a, %short, %long : !vm.buffer
    %switched_length = vm.buffer.length %switched : !vm.buffer -> i64
    %selected_length = vm.buffer.length %selected : !vm.buffer -> i64
    %equal = vm.cmp.eq.ref %switched, %selected : !vm.buffer
    %unequal = vm.cmp.ne.ref %switched, %selected : !vm.buffer
    vm.br_table %a {
      default: ^end(%b : i64),
      0: ^end(%thirty : i64),
      1: ^end(%selected_length : i64)
    }
  ^end(%branched: i64):
    vm.return %small, %large, %number, %switched_length, %selected_length, %equal, %unequal, %branched
        : i32, i64, f32, i64, i64, i32, i32, i64
  }

  // No recursion: the compiler's inliner never ends on it.
  vm.export @calls
  vm.func @calls(%a: i32, %b: i64, %c: f32) -> (i64, f32, i32, i64) {
    %text = vm.const.ref.rodata @short_text : !vm.buffer
    %first:3 = vm.call @reverse(%a, %text, %c) : (i32, !vm.buffer, f32) -> (f32, !vm.buffer, i32)
    %second:3 = vm.call @reverse(%first#2, %first#1, %c) : (i32, !vm.buffer, f32) -> (f32, !vm.buffer, i32)
    %length = vm.buffer.length %second#1 : !vm.buffer -> i64
    vm.return %length, %second#0, %second#2, %b : i64, f32, i32, i64
  }

  vm.func private @reverse(%a: i32, %b: !vm.buffer, %c: f32) -> (f32, !vm.buffer, i32)
      attributes {inlining_policy = #util.inline.never} {
    %square = vm.mul.i32 %a, %a : i32
    vm.return %c, %b, %square : f32, !vm.buffer, i32
  }

  vm.export @pass_wide
  vm.func @pass_wide(%zero: i32, %wide: i64) -> (i64, i64) {
    %other = vm.const.i64 1
    %switched = vm.switch.i64 %zero[%wide, %other] else %other : i64
    %called = vm.call @second(%zero, %wide) : (i32, i64) -> i64
    vm.return %switched, %called : i64, i64
  }

  vm.func private @second(%a: i32, %b: i64) -> i64 attributes {inlining_policy = #util.inline.never} {
    vm.return %b : i64
  }

  vm.export @give_up
  vm.func @give_up(%status: i32) {
    vm.fail %status, "no can do"
  }
}
