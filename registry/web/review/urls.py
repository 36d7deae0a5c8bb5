from django.urls import path

from registry.web.review import disputing, reviewing

urlpatterns = [
    path("review/", reviewing.queue),
    path("review/invited/<str:token>/", reviewing.invited),
    path("dreams/<slug:id>/dispute/", disputing.dispute),
]
