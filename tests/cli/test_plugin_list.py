import json5
import pytest

from afk.cli import plugin_list


@pytest.mark.parametrize(
    "text",
    [
        "{}",
        '\ufeff{\r\n  // "plugin": [ {\r\n  "theme": "dark",\r\n}\r\n',
        '{"keybinds": {"plugin": ["x"]}, "plugin": [ /* mine */ "a", ["b", {"c": []}], ]}',
        '/* { */ {"plugin":[]}',
    ],
)
def test_an_entry_comes_and_goes_and_the_rest_stays_to_the_byte(text):
    added = plugin_list.add(text, "plugin", "./afk.js")
    assert json5.loads(added)["plugin"] == ["./afk.js", *json5.loads(text).get("plugin", [])]
    assert plugin_list.add(added, "plugin", "./afk.js") == added
    assert plugin_list.remove(added, "plugin", "./afk.js") == text


@pytest.mark.parametrize("text", ["{", "[]", '{"plugin": "a"}'])
def test_a_file_that_makes_no_sense_is_refused(text):
    with pytest.raises(ValueError):
        plugin_list.add(text, "plugin", "./afk.js")
