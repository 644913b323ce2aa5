from std.memory.alloc import alloc, Layout

comptime Counter = Pointer[Int64, MutUntrackedOrigin]
comptime Handle = Pointer[Tally, MutUntrackedOrigin]


struct Tally(Movable):
    """Numbers on Mojo's heap. Its destructor counts its calls in the host's memory."""

    var numbers: List[Int64]
    var destroyed: Counter

    def __init__(out self, destroyed: Counter):
        self.numbers = List[Int64]()
        self.destroyed = destroyed

    def __deinit__(deinit self):
        self.destroyed[] += 1

    def add(mut self, number: Int64) raises:
        if number < 0:
            raise Error("negative")
        self.numbers.append(number)


def release(var value: Tally) -> Handle:
    var handle = alloc[Tally](Layout[Tally](count=1)).unsafe_leak()
    handle.unsafe_write(value^)
    return handle


def adopt(handle: Handle) -> Tally:
    var value = handle.unsafe_take_pointee()
    handle.unsafe_free()
    return value^


@export
def tally_destroy(handle: Handle) abi("C"):
    handle.unsafe_deinit_pointee()
    handle.unsafe_free()


@export
def tally_create(destroyed: Counter) abi("C") -> Handle:
    return release(Tally(destroyed))


@export
def tally_sum(borrowed: Handle) abi("C") -> Int64:
    var sum: Int64 = 0
    for number in borrowed[].numbers:
        sum += number
    return sum


@export
def tally_add(owned_handle: Handle, number: Int64) abi("C") -> Optional[Handle]:
    """Takes the value, and gives it back unless Mojo raises."""
    try:
        var value = adopt(owned_handle)
        value.add(number)
        return release(value^)
    except:
        return None
