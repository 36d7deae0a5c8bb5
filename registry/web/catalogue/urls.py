from django.urls import path, re_path

from registry.web.catalogue import closest, downloads, listing, sitemaps

urlpatterns = [
    path("dreams/", listing.dream_list),
    path("dreams/random/", listing.any_dream),
    path("dreams/closest/", closest.closest_dreams),
    path("downloads/", downloads.about),
    re_path(r"^downloads/dreams\.(?P<format>jsonl|csv)\.gz$", downloads.download),
    path("robots.txt", sitemaps.robots),
    path("sitemap.xml", sitemaps.sitemap),
    re_path(r"^sitemap-(?P<number>0|[1-9][0-9]{0,8})\.xml$", sitemaps.section),
]
