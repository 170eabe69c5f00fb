"""The checks of Google's sitemap extensions."""

TITLE = "Images, video and news"
ORDER = (
    "image-invalid",
    "too-many-images",
    "video-invalid",
    "media-broken",
    "news-invalid",
    "too-many-news",
    "news-too-old",
)
