import pytest

from project_memory.model.drafts import Draft


def test_a_misspelt_field_is_refused_however_it_is_set():
    draft = Draft("note", text="Hello")
    with pytest.raises(TypeError, match="no field 'txet'"):
        Draft("note", txet="Hello")
    with pytest.raises(TypeError, match="no field 'qoute'"):
        draft.qoute = "Yes"
    with pytest.raises(TypeError, match="no field 'said_by'"):
        draft.set(why="Because", said_by="person:ana")
    with pytest.raises(TypeError, match="no field 'subjcet'"):
        draft.with_same_speaker("fact", subjcet="person:ana")
    assert vars(draft) == {"record": "note", "text": "Hello"}


def test_said_by_keeps_the_speaker_but_not_the_time_or_reason():
    said = Draft("", by="person:ana", quote="Do it", source="mail", at="2026-01-01", why="Asked")
    draft = said.with_same_speaker("note", text="Done")
    assert (draft.by, draft.quote, draft.source, draft.text) == ("person:ana", "Do it", "mail", "Done")
    assert (draft.at, draft.why) == (None, None)
