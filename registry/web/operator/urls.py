from django.urls import path

from registry.web.operator.site import site
from registry.web.views import status

urlpatterns = [
    path("status/", status.status),
    path("status.json", status.status_json),
    path("healthz", status.healthz),
    path("healthz/work", status.healthz_work),
    path("admin/", site.urls),
]
