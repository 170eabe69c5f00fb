"""Real WordPress on MariaDB and PHP's own web server, on loopback. It sends no request and no mail."""

import http.client
import os
import re
import shutil
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass
from html import unescape
from pathlib import Path
from urllib.parse import urlsplit

from tests.running import corpus, unavailable
from tests.servers import free_port, open_folder, wait_for_port
from tests.servers.mariadb import MariaDB, mariadb

TREE = Path("/usr/share/wordpress")
ORIGIN = "https://blog.example.com"
# WordPress lists this page and answers 404 for it, because its parent is a draft with no slug.
ORPHAN = f"{ORIGIN}/orphan/"

CONFIG = """<?php
define('DB_NAME', '{db.name}'); define('DB_USER', '{db.user}'); define('DB_PASSWORD', '{db.password}');
define('DB_HOST', '127.0.0.1:{db.port}'); define('DB_CHARSET', 'utf8mb4');
define('DISABLE_WP_CRON', true); define('AUTOMATIC_UPDATER_DISABLED', true); define('WP_HTTP_BLOCK_EXTERNAL', true);
function wp_mail() {{ return true; }}
// WP_HTTP_BLOCK_EXTERNAL lets through requests to the site's own host, which the installer makes.
$GLOBALS['wp_filter']['pre_http_request'][10][] = ['accepted_args' => 0, 'function' => fn() => new WP_Error('offline')];
if (PHP_SAPI === 'cli') {{ $_SERVER['HTTP_HOST'] = 'blog.example.com'; }}
if (PHP_SAPI === 'cli' || ($_SERVER['HTTP_X_FORWARDED_PROTO'] ?? '') === 'https') {{ $_SERVER['HTTPS'] = 'on'; }}
$table_prefix = '{prefix}';
defined('ABSPATH') || define('ABSPATH', __DIR__ . '/');
require_once ABSPATH . 'wp-settings.php';
"""

ROUTER = """<?php
clearstatcache(true);
$published = __DIR__ . "/release/hosts/{$_SERVER['HTTP_HOST']}{$_SERVER['REQUEST_URI']}";
if (is_file($published)) { header('Content-Type: application/xml'); readfile($published); exit; }
if ($_SERVER['REQUEST_URI'] === '/robots.txt' && is_dir(dirname($published))) {
    header('Content-Type: text/plain');
    exit("Sitemap: https://{$_SERVER['HTTP_HOST']}/sitemap.xml\\n");
}
$_SERVER['SCRIPT_NAME'] = $_SERVER['PHP_SELF'] = '/index.php';
$_SERVER['SCRIPT_FILENAME'] = __DIR__ . '/index.php';
unset($_SERVER['PATH_INFO']);
require __DIR__ . '/index.php';
"""

INSTALL = f"""
require ABSPATH . 'wp-admin/includes/upgrade.php';
wp_install('Blog', 'admin', 'admin@example.com', true, '', 'test-only');
update_option('home', '{ORIGIN}'); update_option('siteurl', '{ORIGIN}');
update_option('posts_per_page', 5); update_option('timezone_string', 'Europe/Athens');
"""

ACTIVATE = """
require_once ABSPATH . 'wp-admin/includes/admin.php';
wp_set_current_user(1);
$result = activate_plugin('{plugin}');
if (is_wp_error($result) && $result->get_error_code() !== 'unexpected_output') {{ print_r($result); exit(1); }}
"""

SEED = """
function category($name, $parent = 0) { return wp_insert_term($name, 'category', ['parent' => $parent])['term_id']; }
function add($title, $fields = []) {
    static $day = 0;
    $date = sprintf('2021-03-%02d 00:30:00', ++$day);
    return wp_insert_post($fields + ['post_title' => $title, 'post_status' => 'publish', 'post_author' => 1,
        'post_content' => 'Text.', 'post_date' => $date]);
}
function page($title, $parent = 0, $fields = []) {
    return add($title, $fields + ['post_type' => 'page', 'post_parent' => $parent]);
}
$zebra = category('Zebra'); $news = category('News'); $local = category('Local', $news);
$sport = category('Sport', $local); $apple = category('Apple'); category('Empty');
$greek = category('Ελλάδα'); $chinese = category('新闻', $greek);
$only_child = category('Only child', category('Parent only'));
$editor = wp_insert_user(['user_login' => 'maria', 'user_pass' => 'test-only', 'role' => 'editor']);
wp_insert_user(['user_login' => 'silent', 'user_pass' => 'test-only', 'role' => 'author']);

add('Plain', ['post_category' => [$news], 'tags_input' => ['red', '中文']]);
add('Nested', ['post_category' => [$sport], 'post_author' => $editor]);
add('Two cats', ['post_category' => [$apple, $zebra], 'tags_input' => ['red']]);
add('Parent and child', ['post_category' => [$local, $news]]);
add('Καλημέρα κόσμε', ['post_category' => [$greek]]);
add('你好世界', ['post_category' => [$chinese]]);
add('Café Über', ['post_category' => [$only_child]]);
add('Locked', ['post_category' => [$news], 'post_password' => 'test-only']);
add('Multi', ['post_category' => [$news], 'post_content' => 'One.<!--nextpage-->Two.']);
wp_delete_object_term_relationships(add('No category'), 'category');
wp_update_post(['ID' => add('Old name', ['post_category' => [$news]]), 'post_name' => 'new-name']);
foreach (['draft', 'pending', 'private'] as $status) {
    add("A $status post", ['post_status' => $status, 'tags_input' => ['unused']]);
}
add('Future', ['post_status' => 'future', 'post_date' => '2099-01-01 00:00:00']);
wp_trash_post(add('Trashed'));

$about = page('About');
page('History', page('Team', $about)); page('Team'); page('关于', page('Σχετικά'));
page('Orphan', page('', 0, ['post_status' => 'draft']));
page('Kept', page('Hidden', 0, ['post_status' => 'draft', 'post_name' => 'hidden']));
"""


@dataclass(frozen=True)
class WordPress:
    url: str
    """Where it listens. Requests need the `Host` and `X-Forwarded-Proto` of `origin`, which `--via` sends."""
    database: MariaDB
    folder: Path
    origin: str = ORIGIN

    def php(self, code, before=""):
        """Run PHP with WordPress loaded, and return what it prints."""
        script = f"<?php {before} require '{self.folder}/wp-load.php'; {code}"
        done = subprocess.run(["php"], input=script, capture_output=True, text=True, timeout=120)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def activate(self, *plugins):
        """Install plugins from the corpus, by their main files, and activate them in that order."""
        for plugin in plugins:
            name = plugin.partition("/")[0]
            (self.folder / "wp-content/plugins" / name).symlink_to(corpus(f"wordpress/plugins/{name}"))
            self.php(ACTIVATE.format(plugin=plugin))

    def serve(self, release):
        """Serve the sitemaps of a release folder, and declare them in robots.txt."""
        link = self.folder / "release"
        link.unlink(missing_ok=True)
        link.symlink_to(release)

    def set_permalinks(self, structure, **options):
        updates = "".join(f"update_option('{name}', '{value}');" for name, value in options.items())
        self.php(f"$wp_rewrite->set_permalink_structure('{structure}'); {updates} delete_option('rewrite_rules');")

    def get(self, url):
        """The status and the text of one of the site's URLs. No redirect is followed."""
        parts = urlsplit(url)
        connection = http.client.HTTPConnection(urlsplit(self.url).netloc, timeout=60)
        try:
            headers = {"Host": parts.netloc or urlsplit(self.origin).netloc, "X-Forwarded-Proto": "https"}
            connection.request("GET", parts.path + (f"?{parts.query}" if parts.query else ""), headers=headers)
            response = connection.getresponse()
            return response.status, response.read().decode()
        finally:
            connection.close()

    def listed(self, index=None):
        """The URLs of WordPress's own sitemap, or of the one whose index is at the URL `index`."""

        def locations(url):
            return [unescape(loc) for loc in re.findall("<loc>(.*?)</loc>", self.get(url)[1])]

        index = index or self.php("echo get_sitemap_url('index');")
        return [url for sitemap in locations(index) for url in locations(sitemap)]


def _core():
    """Debian's WordPress, unless the corpus has one that suits its plugins."""
    folder = os.environ.get("SITECANON_CORPUS")
    if folder and Path(folder, "wordpress/core").is_dir():
        return Path(folder, "wordpress/core")
    return TREE


@contextmanager
def wordpress(permalinks="/%category%/%postname%/", prefix="wp_"):
    """A blog with nested categories and pages, Greek and Chinese slugs, unpublished posts, and `ORPHAN`."""
    if not (shutil.which("php") and TREE.is_dir()):
        unavailable("PHP or WordPress is not installed")
    port = free_port()
    with mariadb() as database, open_folder() as folder:
        site = WordPress(f"http://127.0.0.1:{port}", database, folder / "wordpress")
        leave_out = shutil.ignore_patterns("wp-config.php", ".htaccess", "*.js")
        shutil.copytree(_core(), site.folder, ignore=leave_out)
        (site.folder / "wp-config.php").write_text(CONFIG.format(db=database, prefix=prefix))
        (site.folder / "router.php").write_text(ROUTER)
        site.php(INSTALL, before="define('WP_INSTALLING', true);")
        site.set_permalinks(permalinks)
        site.php(SEED)
        command = ["php", "-S", f"127.0.0.1:{port}", "-t", site.folder, site.folder / "router.php"]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
            try:
                wait_for_port(port, process)
                yield site
            finally:
                process.terminate()
