from django.urls import path

from registry.web.account import managing, overview, signing_in, submitting

urlpatterns = [
    path("sign-in/", signing_in.sign_in),
    path("sign-in/sent/", signing_in.sent),
    path("sign-in/link/<slug:token>/", signing_in.link),
    path("sign-out/", signing_in.sign_out),
    path("account/", overview.account),
    path("account/tokens/<int:token_id>/revoke/", overview.revoke),
    path("account/export.json", overview.export),
    path("account/delete/", overview.delete),
    path("account/submit/", submitting.submit),
    path("dreams/<slug:id>/manage/", managing.manage),
]
