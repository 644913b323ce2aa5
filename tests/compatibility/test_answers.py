"""The artifacts of version 1 give NumPy's answers: as stored, and as their sources build today."""

import myelin
import numpy as np
import pytest
from compatibility.container import Container
from compatibility.release import MANIFESTS, V1, build, session_of
from compatibility.v1 import reference
from support.project import mln, output_of

# Those of 8 bits or fewer may round the activations too.
TOLERANCES = {"f32": 1e-5, "f16": 1e-5, "bf16": 1e-5, "q8": 0.04, "q4": 0.03, "int8": 0.02}


def rebuilt(folder):
    project = V1.project_in(folder)
    locks = {path: path.read_bytes() for path in project.folder.glob("*.lock")}
    artifacts = {name: build(project, name) for name in MANIFESTS}
    assert len(locks) == 2 and locks == {path: path.read_bytes() for path in locks}
    return artifacts


@pytest.fixture(scope="module", params=["stored", "rebuilt"])
def artifacts(request, v1, tmp_path_factory):
    if request.param == "rebuilt":
        return rebuilt(tmp_path_factory.mktemp("rebuilt"))
    return {name: v1 / "stored" / f"{name}.mln" for name in MANIFESTS}


@pytest.fixture
def app(artifacts):
    with session_of(artifacts["app"]) as session:
        yield session


def assert_decodes(session, letters, earlier=""):
    rows = [np.frombuffer(row, "<f4") for row in session.stream(letters)]
    np.testing.assert_allclose(
        rows, reference.decoded(earlier + letters)[len(earlier) :], atol=5e-3
    )


def test_products_and_look_ups_in_each_codec(app):
    results = app.arrays("products.forward", [reference.ROWS, reference.RESIDUAL, reference.IDS])
    cases = [(codec, expected) for codec in TOLERANCES for expected in reference.products()]
    for actual, (codec, expected) in zip(results, cases, strict=True):
        np.testing.assert_allclose(actual, expected, atol=TOLERANCES[codec], err_msg=codec)


def test_attention_convolution_and_a_host_primitive(app):
    inputs = [reference.HEADS, reference.MASK, reference.ENDS, reference.IMAGE]
    for actual, expected in zip(
        app.arrays("layers.forward", inputs), reference.layers(), strict=True
    ):
        np.testing.assert_allclose(actual, expected, atol=1e-4)


def test_the_decoder_streams_and_keeps_its_caches(app):
    assert_decodes(app, "fade")
    assert_decodes(app, "about", earlier="fade")


def test_hook_provider_assets_and_states(app):
    assert app.invoke("audio", "app.describe") == b"[audio] has 4 vowels on local-task://\n"
    assert list(app.stream("hi", "app.recall")) == [b"Old files open", bytes(2), b"0"]
    app.invoke("", "app.describe")
    assert app.state("copy", 2).read() == b"hi"


def test_orchestration_cancels_its_own_call(app):
    with pytest.raises(myelin.MyeLiNError, match="E3500"):
        app.invoke("a", "app.stop")


def test_an_external_driver_and_a_graph_in_stages(artifacts, v1):
    if b"vulkan://" not in output_of(mln("devices")):
        pytest.skip("needs a Vulkan device")
    site = (v1 / "myelin.toml").read_text()
    (v1 / "unsigned.toml").write_text(site.replace("trusted_keys", "# trusted_keys"))
    with session_of(artifacts["devices"], v1 / "unsigned.toml") as session:
        (driven,) = session.arrays("driven.forward", [reference.ROWS])
        (split,) = session.arrays("split.forward", [reference.ROWS])
        assert {"npu://0", "vulkan://"} <= set(session.devices())
    np.testing.assert_allclose(driven, reference.driven(offset=3), atol=1e-5)
    np.testing.assert_allclose(split, reference.split(), atol=TOLERANCES["q8"])


def test_the_saved_state_restores_and_goes_on(v1):
    with session_of(v1 / "stored/app.mln") as session:
        session.restore_state(v1 / "stored/app.state")
        assert_decodes(session, "soup", earlier=reference.SAVED_LETTERS)


def test_the_wasm_runs_once_its_machine_code_no_longer_suits(v1, tmp_path):
    """As after a change of Wasmtime."""
    container = Container(v1 / "stored/app.mln")
    for module in container.metadata["wasm"]:
        container.sections[module["precompiled"]].payload = b"for another Wasmtime"
    with session_of(container.write(tmp_path / "app.mln")) as session:
        assert_decodes(session, "fade")
        assert session.invoke("ab", "app.describe").startswith(b"[ab] has 1 vowels")
