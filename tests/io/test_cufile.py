"""Our declarations of cuFile, against NVIDIA's own header and library."""

import pytest
from support.project import ROOT, output_of, run

CHECKS = """
#include <cufile.h>
#include <type_traits>
#include "mlrt/core/io/cufile_api.hpp"
using namespace M::CuFileApi;

static_assert(kSuccess == CU_FILE_SUCCESS);
static_assert(kDriverAlreadyOpen == CU_FILE_DRIVER_ALREADY_OPEN);
static_assert(kOpaqueDescriptor == CU_FILE_HANDLE_TYPE_OPAQUE_FD);

#define SAME_FIELD(Ours, ours, Theirs, theirs)                      \\
  static_assert(sizeof(Ours) == sizeof(Theirs) &&                   \\
                offsetof(Ours, ours) == offsetof(Theirs, theirs) && \\
                sizeof(Ours{}.ours) == sizeof(Theirs{}.theirs))
SAME_FIELD(Status, code, CUfileError_t, err);
SAME_FIELD(Status, cuda_code, CUfileError_t, cu_err);
SAME_FIELD(FileDescription, type, CUfileDescr_t, type);
SAME_FIELD(FileDescription, file.descriptor, CUfileDescr_t, handle.fd);
SAME_FIELD(FileDescription, operations, CUfileDescr_t, fs_ops);

template <typename T> struct Ours { using Type = T; };
template <> struct Ours<CUfileError_t> { using Type = Status; };
template <> struct Ours<CUfileDescr_t*> { using Type = FileDescription*; };
template <typename Result, typename... Arguments> struct Ours<Result(Arguments...)> {
  using Type = typename Ours<Result>::Type(typename Ours<Arguments>::Type...);
};
"""
FUNCTIONS = ["DriverOpen", "HandleRegister", "HandleDeregister", "Read", "Write"]


@pytest.mark.full
def test_the_declarations_are_those_of_the_header_and_the_library():
    wheels = next(ROOT.glob(".venv/cufile/lib/*/site-packages/nvidia/cu13"), None)
    if wheels is None:
        pytest.skip("needs NVIDIA's wheels, which `./dev test --full` installs")
    source = CHECKS + "".join(
        f"static_assert(std::is_same_v<Ours<decltype(cuFile{name})>::Type, {name}>);\n"
        for name in FUNCTIONS
    )
    flags = ["-std=c++20", "-fsyntax-only", "-isystem", wheels / "include", "-I", ROOT / "src"]
    output_of(run("clang++-19", *flags, "-xc++", "-", stdin=source.encode()))

    library = wheels / "lib/libcufile.so.0"
    exports = output_of(run("nm", "-Dj", "--defined-only", "--without-symbol-versions", library))
    assert {f"cuFile{name}" for name in FUNCTIONS} <= set(exports.decode().split())
