"""What `init` says of plugins that it does not read."""

from tests.starter.wordpress.made_site import serialize


def test_plugins_that_change_urls_or_robots_are_named(made):
    made.activate("akismet/akismet.php", "hello.php", "contact-form-7-redirection/main.php")
    assert made.notes() == []
    made.activate("redirection/redirection.php", "autodescription/autodescription.php")
    made.database.run("CREATE TABLE wp_sitemeta (meta_key VARCHAR(255), meta_value LONGTEXT)")
    network = serialize({"sitepress-multilingual-cms/sitepress.php": 1700000000})
    made.insert("sitemeta", meta_key="active_sitewide_plugins", meta_value=network)
    [note] = made.notes()
    assert "do not follow them: Redirection, The SEO Framework, WPML." in note


def test_the_products_of_an_inactive_shop_have_no_route(made):
    made.post("pan", post_type="product")
    assert made.notes() == ["Plugins set the addresses of these post types, so they have no route yet: product."]
