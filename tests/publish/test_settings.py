import pytest

from sitecanon.errors import RuleError


@pytest.mark.parametrize(
    ("table", "key", "value"),
    [
        ("publish", "check_via", "127.0.0.1:8080"),
        ("publish", "check_via", "http://127.0.0.1:8080/sitemaps"),
        ("publish", "check_via", "http://127.0.0.1:port"),
        ("publish", "check_via", "http://user:hunter2@127.0.0.1"),
        ("publish", "keep", "0"),
        ("publish", "loss_percent", "nan"),
        ("notify", "indexnow_key", "hunter2"),
        ("notify", "baidu_endpoint", "http://127.0.0.1/urls?token=hunter2"),
    ],
)
def test_a_bad_setting_is_named_and_a_secret_is_not(shop, table, key, value):
    shop.configure(more=f'[{table}]\n{key} = "{value}"')
    with pytest.raises(RuleError, match=f"{table}.{key}") as refusal:
        shop.site()
    assert "hunter2" not in str(refusal.value)
