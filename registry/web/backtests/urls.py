from django.urls import path

from registry.web.backtests import views

urlpatterns = [
    path("backtests/", views.report_list),
    path("backtests/<slug:name>/", views.report_page),
    path("backtests/<slug:name>/report.json", views.report_json),
    path("backtests/<slug:name>/ideas.csv", views.ideas_table),
    path("backtests/<slug:name>/comparison.csv", views.comparison_table),
]
