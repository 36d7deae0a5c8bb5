from django.urls import include, path, re_path

from registry.web.api.root import api
from registry.web.views import agents, cloning, errors, feeds, proofs, verifying

urlpatterns = [
    path("", include("registry.web.pages.urls")),
    path("", include("registry.web.catalogue.urls")),
    path("", include("registry.web.stats.urls")),
    path("", include("registry.web.backtests.urls")),
    path("", include("registry.web.subscribe.urls")),
    path("", include("registry.web.operator.urls")),
    path("dreams/<slug:id>.json", proofs.body),
    path("dreams/<slug:id>.json.ots", proofs.timestamp),
    path("dreams/<slug:id>.receipt.json", proofs.receipt),
    path("feeds/hits.atom", feeds.hits_feed),
    path("verify/", verifying.verify),
    re_path(r"^log(?:/|\.git/?)$", cloning.about),
    path("log/checkpoint", proofs.checkpoint),
    path("log/key", proofs.key),
    path("log/consistency", proofs.consistency),
    path("log/<slug:id>.receipt.json", proofs.entry_receipt),
    path("log.git/info/refs", cloning.references),
    path("log.git/git-upload-pack", cloning.upload_pack),
    path("log.git/git-receive-pack", cloning.receive_pack),
    path("llms.txt", agents.llms_txt),
    path("skill.md", agents.skill),
    path("api/v1/", api.urls),
    path("", include("registry.web.account.urls")),
    path("", include("registry.web.review.urls")),
]

handler400 = errors.bad_request
handler403 = errors.forbidden
handler404 = errors.not_found
