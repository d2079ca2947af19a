import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from project_memory.model import quickjson

VALUES = st.recursive(
    st.one_of(st.none(), st.booleans(), st.integers(), st.floats(allow_nan=False), st.text()),
    lambda inner: st.one_of(st.lists(inner), st.dictionaries(st.text(), inner)),
    max_leaves=8,
)


@given(VALUES, st.text())
def test_it_agrees_with_the_json_package(value, text):
    assert quickjson.loads(f" {json.dumps(value)}\n") == quickjson.loads(json.dumps(value).encode()) == value
    assert json.loads(quickjson.quoted(text)) == text


@pytest.mark.parametrize("text", ["", "{", "{} x", '{"a": }', b"\xff"])
def test_it_refuses_what_the_package_does(text):
    with pytest.raises(ValueError):
        quickjson.loads(text)
