import pytest

from sitecanon.starter.wordpress.serialized import unserialize


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ('a:2:{i:0;s:7:"noindex";i:1;s:8:"nofollow";}', {"0": "noindex", "1": "nofollow"}),
        ('a:4:{s:1:"a";b:1;s:1:"b";b:0;s:1:"c";N;s:1:"d";d:0.5;}', {"a": "1", "b": "", "c": "", "d": "0.5"}),
        ('a:1:{s:3:"茶";s:7:"";}i:1;";}', {"茶": '";}i:1;'}),
        ('O:8:"stdClass":2:{s:1:"a";a:0:{}s:1:"b";R:2;}', {"a": {}, "b": ""}),
    ],
)
def test_values(text, value):
    assert unserialize(text) == value


@pytest.mark.parametrize(
    "text",
    ["", "plain", 's:9:"short";', "a:2:{i:0;i:1;}", "a:1:{i:0;i:1", f's:{10**30}:"";', "a:1:{i:0;" * 5000],
    ids=lambda text: text[:20],
)
def test_damaged_text(text):
    with pytest.raises(ValueError, match=r"\w"):
        unserialize(text)
