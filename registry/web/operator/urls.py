from django.urls import path

from registry.web.views import status

urlpatterns = [
    path("status/", status.status),
    path("healthz", status.healthz),
]
