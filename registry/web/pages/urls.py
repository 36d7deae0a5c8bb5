from django.urls import path, re_path

from registry.web.pages import dream, front, hit, paper, people

# Not any slug: /dreams/random/ and its like are other pages.
_DREAM = "(?P<id>[dD][rR][mM][A-Za-z0-9]*)"
# An id from before 2007 holds a slash: hep-th/9711200.
_PAPER = "(?P<arxiv_id>(?:[A-Za-z.-]+/)?[0-9][0-9.v]*)"

urlpatterns = [
    path("", front.home),
    re_path(rf"^dreams/{_DREAM}/\Z", dream.dream_page),
    re_path(rf"^dreams/{_DREAM}\.(?P<ending>bib|ris|csl\.json)\Z", dream.citation_file),
    path("hits/", hit.hit_list),
    re_path(rf"^hits/{_DREAM}/{_PAPER}/\Z", hit.hit_page),
    re_path(rf"^hits/{_DREAM}/{_PAPER}/evidence\.zip\Z", hit.evidence_file),
    re_path(rf"^papers/{_PAPER}/\Z", paper.paper_page),
    path("runs/<slug:id>/", people.run_page),
    path("registrants/<slug:id>/", people.registrant_page),
]
