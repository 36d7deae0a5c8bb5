from django.urls import path

from registry.web.stats import seasons, views

urlpatterns = [
    path("stats/", views.stats),
    path("stats/<slug:name>.csv", views.table),
    path("seasons/", seasons.season_list),
    path("seasons/<slug:name>/", seasons.season_page),
    path("seasons/<slug:name>.json", seasons.season_json),
    path("seasons/<slug:name>.csv", seasons.season_table),
    path("seasons/<slug:name>/<slug:table>.csv", seasons.season_exhibit),
]
