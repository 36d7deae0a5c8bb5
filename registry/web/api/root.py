"""The API's routes put together, and its OpenAPI document."""

from typing import Any

from django.conf import settings
from ninja import NinjaAPI, Swagger
from ninja.openapi.schema import OpenAPISchema

from dream_client import content
from registry.web.api import dreams, parsing, problems, results, reviews, webhooks


def limits() -> dict[str, str]:
    return {
        "Each text": f"{content.MAX_TEXT_CHARS:,} characters",
        "A title or source": f"{content.MAX_TITLE_CHARS:,} characters",
        "A label": f"{content.MAX_LABEL_CHARS} characters",
        "Parents or public sources": f"{content.MAX_LIST_ITEMS} of each",
        "A run": f"{content.MAX_RUN_DREAMS:,} dreams",
        "A request's body": f"{content.MAX_REQUEST_BYTES // 2**20} MiB, "
        f"{parsing.MAX_VALUES:,} values, {parsing.MAX_NESTING} levels of nesting",
        "Daily quota": f"{settings.REGISTRY_DAILY_QUOTA:,} new dreams an account, by UTC day",
        "Request rate": f"{settings.REGISTRY_WRITES_PER_MINUTE:,} requests with a token "
        "an account and minute",
    }


class _Api(NinjaAPI):
    def get_openapi_schema(self, **options: Any) -> OpenAPISchema:
        schema = super().get_openapi_schema(**options)
        problem = problems.Problem.model_json_schema(ref_template="#/components/schemas/{model}")
        schema["components"]["schemas"] |= {**problem.pop("$defs"), "Problem": problem}
        refused: dict[str, Any] = {
            "description": "An RFC 9457 problem. 429 and 503 come with Retry-After.",
            "content": {problems.MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}},
        }
        unreadable = {
            "description": "A problem; or HTML from the web server itself, where the address or a "
            "header is past 8 KB or is not HTTP.",
            "content": {**refused["content"], "text/html": {}},
        }
        for path in schema["paths"].values():
            for operation in path.values():
                operation["responses"] |= dict.fromkeys(["400", "414", "431"], unreadable)
                operation["responses"] |= dict.fromkeys(["4XX", "503"], refused)
        listed = "\n".join(f"- {name}: {limit}" for name, limit in limits().items())
        schema["info"]["description"] = (
            "Register machine-made ideas, and read what became of them. Writes need a token. "
            f"Dreams are permanent, public and licensed CC BY 4.0.\n\nLimits:\n{listed}"
        )
        return schema


api = _Api(
    title="Dream Registry" + (". These are examples" if settings.REGISTRY_DEMO else ""),
    version="1",
    urls_namespace="api",
    parser=parsing.StrictParser(),
    docs=Swagger(settings={"validatorUrl": None}),
)
problems.handle_errors(api)
for module in (dreams, results, reviews, webhooks):
    api.add_router("", module.router)
