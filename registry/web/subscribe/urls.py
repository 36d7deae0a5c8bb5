from django.urls import path

from registry.web.subscribe import account, by_mail, projects
from registry.web.views import feeds

urlpatterns = [
    path("feeds/dreams.atom", feeds.dreams_feed),
    path("subscribe/", by_mail.subscribe_page),
    path("subscribe/sent/", by_mail.sent),
    path("subscribe/confirm/<slug:token>/", by_mail.confirm_page),
    path("subscribe/manage/<slug:token>/", by_mail.manage),
    path("unsubscribe/<slug:token>/", by_mail.unsubscribe),
    path("account/subscriptions/", account.subscriptions),
    path("account/webhooks/new/", account.new_webhook),
    path("account/webhooks/<slug:id>/", account.webhook_page),
    path("dreams/<slug:id>/working/", projects.working),
    path("review/publications/", projects.review),
]
