"""Policies, the settings that reach IREE, and compile-time hooks."""

import json
import mmap
import re
import shlex
import subprocess
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import save
from support.codecs import scheme
from support.project import BUILD, code_blocks, output_of, run

WEIGHTS = '[weights]\npath = "model.safetensors"\n'
KEYS = [f"net.{block}.{name}.weight" for block in "ab" for name in ("up", "down")]
MATRICES = np.random.default_rng(0).integers(-3, 4, (4, 4, 4)).astype(np.float32)
X = np.arange(8, dtype=np.float32).reshape(2, 4)
LINK = "[[topology.links]]\nsource = {{ {} }}\ntarget = {{ {} }}\n"
TUNING = "[myelin]\ntuning = 'graphs:fast'\n[tuning.fast]\npath = 'fast.mlir'\n"
TUNING_SPEC = """
module @spec attributes {transform.with_named_sequence} {
  transform.named_sequence @main(%op: !transform.any_op {transform.readonly}) -> !transform.any_op
      attributes {iree_codegen.tuning_spec_entrypoint} {
    transform.yield %op : !transform.any_op
  }
}
"""


@pytest.fixture
def project(graphs_of):
    project = graphs_of("codecs")
    project.write("model.safetensors", save(dict(zip(KEYS, MATRICES, strict=True))))
    project.write("fast.mlir", TUNING_SPEC)
    return project


def plan_of(project, tables, exports=("net",)):
    project.configure(list(exports), WEIGHTS + tables)
    return json.loads(output_of(project.synps("inspect", "--json")))


def settings(project, tables, key):
    """The value of `key` for each of the four weights."""
    (graph,) = plan_of(project, tables)["graphs"]
    return " ".join(str(path[key]) for path in graph["paths"] if path["path"] in KEYS)


def policy(pattern, *lines):
    return "\n".join([f"[policies.'{pattern}']", *lines, ""])


ANY = "scope = 'any'\nlifetime = 'any'"
OVERLAYS = {
    "none": ("", "codec", "f32 f32 f32 f32"),
    "below": (scheme("net.b", "q4"), "codec", "f32 f32 q4 q4"),
    "root-of-another-name": (scheme("model", "quantizations:q8"), "codec", "q8 q8 q8 q8"),
    "longer-wins": (
        scheme("net.*.up", "q4") + scheme("net.a", "q8") + scheme("net", "f16"),
        "codec",
        "q4 q8 q4 f16",
    ),
    "format-expands": (scheme("net.b", "${SYNPS_TEST_UNSET:-q4}"), "codec", "f32 f32 q4 q4"),
    "tie-in-file-order": (scheme("net.a", "q4") + scheme("net.*", "q8"), "codec", "q8 q8 q8 q8"),
    "long-root-is-below-all": (
        scheme("a-long-name", "q8") + scheme("*.a", "q4"),
        "codec",
        "q4 q4 q8 q8",
    ),
    "concrete-beats-any": (
        scheme("net.a", "q8") + scheme("net.*.up", "q4", ANY),
        "codec",
        "q8 q8 q4 f32",
    ),
    "exact-settles-a-tie": (
        scheme("net", "q8")
        + scheme("net.a", "q4", "scope = 'any'")
        + scheme("net.a", "f16", "lifetime = 'any'"),
        "codec",
        "q8 q8 q8 q8",
    ),
    "only-the-keys-it-sets": (
        policy("net", "dtype = 'f16'")
        + scheme("net.a", "q4")
        + policy("net.b.up", "dtype = 'bf16'"),
        "dtype",
        "f16 f16 bf16 f16",
    ),
    "devices": (
        policy("net.a", "backend.device = 'cuda'")
        + policy("net.a.up", "backend.ordinal = 2")
        + policy("net.b.up", "backend.device = 'vulkan'"),
        "backend",
        "cuda://2 cuda://0 vulkan:// local-task://",
    ),
    "barrier": (
        policy("net.*", "optimization_barrier = true")
        + policy("net.b.up", "optimization_barrier = false"),
        "optimization_barrier",
        "True True False True",
    ),
    "loading-beats-volatile": (
        scheme("net.a", "f32", "volatile = true")
        + policy("net.a.up", "loading.mode = 'resident'")
        + policy("net.b.up", "loading.mode = 'streamed'"),
        "residency",
        "retained volatile volatile retained",
    ),
}


@pytest.mark.parametrize(("tables", "key", "expected"), OVERLAYS.values(), ids=OVERLAYS)
def test_policies_overlay(project, tables, key, expected):
    assert settings(project, tables, key) == expected


def hook(function, path=None):
    return f"[[hooks]]\nfunction = '{function}'\n" + (f"path = '{path}'\n" if path else "")


def flag(key, value, pattern="net"):
    return policy(pattern, f"backend.flags.{key} = '{value}'")


CUDA, LOCAL = "device = 'cuda'", "device = 'local'"
REFUSALS = [
    (scheme("net", "q8") + scheme("model", "q4"), 2012, "`model` matches no graph path"),
    (scheme("net.*.u*", "q4"), 2012, "`net.a.down`, `net.a.up`"),
    (scheme("net.a", "q9") + scheme("net.*", "q4"), 2010, "format = 'q9'"),
    (
        scheme("net", "q8", "scope = 'any'") + scheme("net.a", "q4", "lifetime = 'any'"),
        2013,
        "`net.a",
    ),
    (scheme("net", "q8", "lifetime = 'session'"), 423, "reserved"),
    (scheme("net", "q8", "lifetime = 'invocation'"), 423, "reserved"),
    (scheme("net", "q8", "update = 'whole'"), 423, "must be `none`"),
    (scheme("net", "q8", "scope = 'constants'"), 423, "`constant`?"),
    (scheme("net", "q8", "volatile = 1"), 421, "a boolean"),
    ("[[policies.net.schemes]]\nscope = 'any'", 422, "`format`"),
    (policy("net", "loading.mode = 'stream'"), 423, "`streamed`?"),
    ("[policies.net.a]\noptimization_barrier = true", 420, '[policies."net.a"]'),
    (policy("net", "backend.device = 'cdua'"), 310, "`cuda`?"),
    (policy("net", "backend.ordinal = -1"), 423, "negative"),
    (policy("net.a", "backend.ordinal = 1"), 311, "| backend.ordinal = 1"),
    (
        policy("net.a", "backend.device = 'vulkan'") + flag("iree-hal-target-device", "local,cuda"),
        312,
        "is on `vulkan`, which its",
    ),
    (flag("iree-hal-target-device", "local,cdua"), 310, "`cuda`?"),
    (flag("iree-hal-local-target-device-backends", "vmvx"), 312, "`vmvx`"),
    (flag("iree-codegen-tuning-spec-path", "fast.mlir"), 313, "`myelin.tuning`"),
    (flag("'--iree-x'", "1"), 423, "without `--`"),
    (
        flag("iree-stream-partitioning-favor", "debug") + "[scheduling]\nfavor = 'debug'",
        313,
        "keep one",
    ),
    ("[scheduling]\nfavor = 'min_memory'", 423, "`min-memory`?"),
    ("[scheduling]\nfavour = 'debug'", 420, "`favor`?"),
    ("[myelin]\nformats = ['q9']", 2010, "formats = ['q9']"),
    ("[myelin]\ntuning = 'fast'", 423, "`package:name`"),
    (TUNING.replace("graphs:", "graps:"), 197, "`graphs`?"),
    (TUNING.replace(":fast", ":fest"), 314, "`fast`?"),
    (TUNING.replace("fast.mlir", "slow.mlir"), 151, "slow.mlir"),
    (LINK.format(CUDA, CUDA + ", ordinal = 0"), 423, "to itself"),
    (LINK.format(LOCAL, CUDA) * 2, 423, "two links"),
    (LINK.format(LOCAL, "device = 'vulkan', ordinal = 1"), 311, "`vulkan`"),
    (LINK.format(LOCAL, "device = 'tpu'"), 310, "`tpu`"),
    (LINK.format(LOCAL, "ordinal = 1"), 422, "`device`"),
    (hook("twice"), 194, "`package:name`"),
    (hook("graphs:"), 194, "`package:name`"),
    ("[[hooks]]\npath = 'net'", 195, "no `function`"),
    (hook("graphs:twise"), 195, "`twice`?"),
    (hook("graphs:net", "net"), 195, "is not a hook"),
    (hook("graphs:residual"), 195, "has no path"),
    (hook("graphs:twice") + "package = 'graphs'", 196, "remove the key `package`"),
    (hook("graph:twice"), 197, "`graphs`?"),
    (hook("graphs:twice", "net.*.upp"), 2015, "`net.a.up`"),
]


@pytest.mark.parametrize(("tables", "code", "words"), REFUSALS)
def test_a_bad_setting_has_its_code_and_line(project, tables, code, words):
    project.configure(["net", "twice", "residual"], WEIGHTS + tables)
    refusal = project.refusal()
    assert f"error[E{code}]: " in refusal
    assert " --> synps.toml:" in refusal
    assert words in refusal


def test_a_scheme_for_other_values_than_weights_warns(project):
    project.configure(["net"], WEIGHTS + scheme("net", "q4", "scope = 'input'"))
    result = project.synps("inspect", "--json")
    assert "the scope `input` has no effect" in result.stderr
    assert {p["codec"] for p in json.loads(output_of(result))["graphs"][0]["paths"]} == {"f32"}


def test_the_examples_of_the_docs_reach_the_plan(project):
    tables = "".join(code_blocks("policies.md", "toml")[:3]).replace("app:", "graphs:")
    plan = plan_of(project, tables, ["net", "twice"])
    assert plan["links"] == [
        {
            "source": "local-task://",
            "target": "cuda://1",
            "transparent_access": True,
            "unified_memory": False,
        }
    ]
    assert (plan["tuning"], plan["scheduling"]) == ("fast.mlir", "min-memory")
    assert plan["hooks"] == [
        {"function": "graphs:twice", "stage": "compile", "paths": ["net.a.down", "net.b.down"]}
    ]
    assert settings(project, tables.split("[[hooks]]")[0], "codec") == "q4 q8 q4 q8"


def test_an_external_driver_reaches_the_plan(project):
    project.write("npu.c", "")
    tables = "[build.driver]\ntoolchain = 'c'\nsources = ['npu.c']\n"
    tables += policy("net.b", "backend = { device = 'npu', ordinal = 3 }")
    assert settings(project, tables, "backend") == "local-task:// local-task:// npu://3 npu://3"


def net(x, up=lambda x, y: y, block=lambda x, y: y):
    for first, second in MATRICES.reshape(2, 2, 4, 4):
        x = block(x, up(x, x @ first.T) @ second.T)
    return x


def test_hooks_rewrite_outputs_in_file_order(project, call):
    hooks = hook("graphs:twice") + hook("graphs:residual", "net.*.up")
    hooks += hook("graphs:residual", "net.*") + hook("graphs:twice", "*")
    project.configure(["net", "chain", "twice", "residual", "forgetful"], WEIGHTS + hooks)
    artifact = project.build()
    call.check(artifact, "net", [X], [2 * net(X, lambda x, y: 2 * y + x, np.add)])
    # This root calls `apply` itself, and is still hooked once.
    call.check(artifact, "chain", [X], [-4 * X])


def test_a_faulty_hook_is_named(project):
    project.configure(["net", "forgetful"], WEIGHTS + hook("graphs:forgetful"))
    assert "E2016]: the hook `graphs:forgetful` returned" in project.refusal()
    project.configure(["net", "no_function"], WEIGHTS)
    assert "E2002]: the hook of the export `no_function` has no function" in project.refusal()


@pytest.mark.parametrize(("barrier", "count"), [("false", 1), ("true", 2)])
def test_nothing_fuses_across_a_barrier(project, call, barrier, count):
    project.configure(["chain"], policy("chain.inner", f"optimization_barrier = {barrier}"))
    call.check(project.build(), "chain", [X], [-2 * X])
    assert project.dispatches().count("flow.dispatch @") == count


@pytest.mark.parametrize(("mode", "stays"), [("resident", True), ("streamed", False)])
def test_streamed_weights_leave_memory_after_a_call(project, mode, stays):
    project.configure(["net"], WEIGHTS + policy("net", f"loading.mode = '{mode}'"))
    artifact = project.build()
    weights = (project.folder / "build/steps/graphs/net/weights/weights.bin").read_bytes()
    x = np.tile(X, (50_000, 1))
    command = [BUILD / "bin/mln", "run", artifact, "--file", project.write("x", x.tobytes())]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as host:
        # The rest of the result does not fit the pipe, so the host now waits, after its call.
        first = host.stdout.read(1)
        maps = Path(f"/proc/{host.pid}/maps").read_text().splitlines()
        (start,) = (int(line.split("-")[0], 16) for line in maps if line.endswith(str(artifact)))
        page = (start + artifact.read_bytes().index(weights)) // mmap.PAGESIZE
        with Path(f"/proc/{host.pid}/pagemap").open("rb", buffering=0) as pages:
            pages.seek(8 * page)
            is_present = pages.read(8)[7] >= 0x80
        assert first + host.stdout.read() == net(x).tobytes()
    assert is_present == stays


def test_a_change_reruns_only_the_steps_that_depend_on_it(project, call):
    def verbs(tables):
        project.configure(["net"], WEIGHTS + tables)
        return project.verbs()

    tables = scheme("net", "f16")
    verbs(tables)
    assert verbs(f"# A comment moves the lines.\n{tables}") == set()
    tables += "volatile = true\n"
    assert verbs(tables) == {"Lowering"}
    tables += "[scheduling]\nfavor = 'min-memory'\n" + TUNING
    assert verbs(tables) == {"Generating"}
    project.write("fast.mlir", TUNING_SPEC.replace("@spec", "@other"))
    assert verbs(tables) == {"Generating"}
    project.write("model.safetensors", save(dict(zip(KEYS, -MATRICES, strict=True))))
    assert verbs(tables) == {"Encoding"}
    call.check(project.build(), "net", [X], [net(X)])
    project.write("fast.mlir", "not MLIR")
    assert "fast.mlir" in project.refusal()


def test_an_iree_failure_names_the_path_and_can_be_repeated(project):
    # The one product that IREE generates then has vectors above the limit.
    limit = flag("iree-llvmcpu-max-allowed-number-of-native-vectors", 0)
    project.configure(["net"], WEIGHTS + limit + scheme("net.b.up", "int8"))
    refusal = project.refusal()
    assert "E304]: the IREE compiler exited with status 1 at the graph path `net.b.up`" in refusal
    command = shlex.split(re.search("run `(.*)` in the project's folder", refusal)[1])
    repeated = run(*command, cwd=project.folder)
    assert repeated.returncode == 1
    assert "large vector sizes" in repeated.stderr
