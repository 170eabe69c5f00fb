"""Real plugins from the corpus, set up in a real WordPress through their own functions."""

_FINDERS = """
function post($slug) { return get_page_by_path($slug, OBJECT, ['post', 'page', 'product'])->ID; }
function term($slug, $taxonomy = 'category') {
    return get_terms(['taxonomy' => $taxonomy, 'slug' => $slug, 'hide_empty' => false, 'lang' => ''])[0]->term_id;
}
function change($option, $settings) { update_option($option, $settings + get_option($option, [])); }
"""

_RANK_MATH_FIELDS = """
update_post_meta(post('plain'), 'rank_math_robots', ['noindex']);
update_post_meta(post('multi'), 'rank_math_robots', ['index', 'nofollow']);
update_post_meta(post('new-name'), 'rank_math_robots', []);
update_post_meta(post('sample-page'), 'rank_math_robots', ['noindex', 'nofollow']);
update_post_meta(post('about/team'), 'rank_math_robots', ['index', 'noimageindex']);
update_post_meta(post('team'), 'rank_math_robots', ['nofollow']);
update_post_meta(post('parent-and-child'), 'rank_math_canonical_url', 'https://example.org/original');
update_post_meta(post('two-cats'), 'rank_math_primary_category', term('apple'));
update_post_meta(post('nested'), 'rank_math_primary_category', term('zebra'));
update_term_meta(term('zebra'), 'rank_math_robots', ['noindex']);
update_term_meta(term('apple'), 'rank_math_canonical_url', 'https://example.org/apple');
update_term_meta(term('red', 'post_tag'), 'rank_math_robots', ['index']);
// Yoast's leftovers.
update_post_meta(post('nested'), '_yoast_wpseo_meta-robots-noindex', '1');
update_option('wpseo_titles', ['noindex-page' => true, 'stripcategorybase' => true]);
"""

_LANGUAGES = """
$languages = [['en', 'en_US', 'us'], ['de', 'de_DE_formal', 'de'], ['uk', 'en_GB', 'gb']];
foreach ($languages as $order => [$slug, $locale, $flag]) {
    $result = PLL()->model->add_language(
        ['name' => $slug, 'slug' => $slug, 'locale' => $locale, 'rtl' => 0, 'flag' => $flag, 'term_group' => $order]);
    if (is_wp_error($result) && $result->has_errors()) { print_r($result); exit(1); }
}
"""

_TRANSLATIONS = """
PLL()->model->set_language_in_mass();
function translate_term($original, $language, $name, $taxonomy = 'category') {
    $id = wp_insert_term($name, $taxonomy)['term_id'];
    pll_set_term_language($id, $language);
    pll_save_term_translations([$language => $id] + pll_get_term_translations($original));
    return $id;
}
function translate_post($original, $language, $title, $fields = []) {
    $id = wp_insert_post($fields + ['post_title' => $title, 'post_status' => 'publish', 'post_author' => 1,
        'post_content' => 'Text.', 'post_type' => $original ? get_post_type($original) : 'post']);
    pll_set_post_language($id, $language);
    if ($original) { pll_save_post_translations([$language => $id] + pll_get_post_translations($original)); }
    return $id;
}
function file_under($id, $term, $taxonomy = 'category') { wp_set_object_terms($id, [$term], $taxonomy); return $id; }
$nachrichten = translate_term(term('news'), 'de', 'Nachrichten');
$tidings = translate_term(term('news'), 'uk', 'Tidings');
$rot = translate_term(term('red', 'post_tag'), 'de', 'Rot', 'post_tag');
file_under(file_under(translate_post(post('new-name'), 'de', 'Neuer Name'), $nachrichten), $rot, 'post_tag');
file_under(translate_post(post('new-name'), 'uk', 'Fresh name'), $tidings);
file_under(translate_post(post('multi'), 'de', 'Mehrere'), $nachrichten);
file_under(translate_post(post('nested'), 'de', 'Entwurf', ['post_status' => 'draft']), $nachrichten);
$german = file_under(translate_post(0, 'de', 'Alter Titel'), $nachrichten);
wp_update_post(['ID' => $german, 'post_name' => 'nur-deutsch']);
$ueber = translate_post(post('about'), 'de', 'Ueber uns');
translate_post(post('about/team'), 'de', 'Mannschaft', ['post_parent' => $ueber]);
translate_post(post('about/team'), 'uk', 'Crew');
translate_post(translate_post(0, 'en', 'Blog', ['post_type' => 'page']), 'de', 'Artikel');
"""

_PRODUCTS = """
function shelf($name, $parent = 0) { return wp_insert_term($name, 'product_cat', ['parent' => $parent])['term_id']; }
function product($name, $categories, $properties = []) {
    $product = new WC_Product_Simple();
    $product->set_props($properties + ['name' => $name, 'category_ids' => $categories, 'regular_price' => '5']);
    return $product->save();
}
$kitchen = shelf('Kitchen'); $pots = shelf('Pots', $kitchen); $steel = shelf('Steel', $pots);
$garden = shelf('Garden'); $tools = shelf('Tools', $garden); $greek = shelf('Τσάι'); shelf('Bare');
$sale = wp_insert_term('Sale', 'product_tag')['term_id']; wp_insert_term('Unused', 'product_tag');
product('Kettle', [$kitchen], ['tag_ids' => [$sale]]);
product('Bucket', [$steel, $tools]);
product('Trowel', [$pots, $tools]);
product('Φλιτζάνι', [$greek]);
product('Loose', []);
product('Hidden', [$kitchen], ['catalog_visibility' => 'hidden']);
product('Unfinished', [$kitchen], ['status' => 'draft']);
wp_update_post(['ID' => product('Old pan', [$pots]), 'post_name' => 'pan']);
for ($n = 1; $n <= 10; $n++) { product("Cup $n", [$kitchen]); }
update_option('woocommerce_coming_soon', 'no');
"""


def configure(blog, code):
    """Run PHP that changes the site, with `post`, `term` and `change` at hand. Then drop what WordPress caches."""
    blog.php(_FINDERS + code)
    blog.php("delete_option('rewrite_rules'); delete_transient('pll_languages_list');")


def add_rank_math(blog):
    """Activate Rank Math with its default settings, and give posts and terms each of its fields."""
    blog.php("update_option('rank_math_registration_skip', 1);")
    blog.activate("seo-by-rank-math/rank-math.php")
    always = blog.folder / "wp-content/mu-plugins"
    always.mkdir(exist_ok=True)
    (always / "fresh.php").write_text("<?php add_filter('rank_math/sitemap/enable_caching', '__return_false');")
    configure(blog, _RANK_MATH_FIELDS)


def add_polylang(blog):
    """Activate Polylang with American and British English and German, and translate some posts, pages and terms."""
    blog.activate("polylang/polylang.php")
    blog.php(_LANGUAGES, before="define('PLL_SETTINGS', true);")
    configure(blog, "")
    blog.php(_FINDERS + _TRANSLATIONS, before="define('PLL_SETTINGS', true);")
    configure(blog, "")


def add_woocommerce(blog):
    """Activate WooCommerce, which makes its pages, and stock the shop."""
    blog.activate("woocommerce/woocommerce.php")
    blog.php("WC_Install::create_pages();")
    configure(blog, _PRODUCTS)


def add_yoast(blog):
    blog.activate("wordpress-seo/wp-seo.php")
    configure(blog, "")
