import re

from support.project import ROOT

FUNCTIONAL = ROOT / "include" / "mln" / "sdk" / "functional"
UNDERSCORED = {"CausalConv1D": "causal_conv1d", "GatedDeltaRule": "gated_delta_rule"}


def test_each_operation_has_a_header_of_its_name_and_is_in_that_of_all():
    declarations = [
        (name, family)
        for family in FUNCTIONAL.glob("*.hpp")
        for name in re.findall(
            r"^(?:(?:struct|class) (?=\w+ final)|MLN_\w+\()(\w+)", family.read_text(), re.MULTILINE
        )
    ]
    assert {"Abs", "Map", *UNDERSCORED} <= {name for name, _ in declarations}
    every = FUNCTIONAL.with_suffix(".hpp").read_text()
    for name, family in declarations:
        assert f"functional/{family.name}>" in every
        header = FUNCTIONAL / f"{UNDERSCORED.get(name, name.lower())}.hpp"
        assert header == family or f"functional/{family.name}>" in header.read_text()
