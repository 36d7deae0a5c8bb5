"""A language model on loopback that speaks OpenAI's chat completions."""

import json
import re

from matching.judge.guards import DECOY_ARTICLE, DECOY_IDEA
from tests.standins.server import StandIn


def fenced(request):
    """The dream and the paper in a request, as the model would read them."""
    data = json.loads(request.body)["messages"][-1]["content"]
    found = re.fullmatch(r"<dream>\n(.*?)\n</dream>\n\n<paper>\n(.*?)\n</paper>", data, re.S)
    return json.loads(found[1]), json.loads(found[2])


def answer(paper, *, same_topic=True, same_mechanism=False, contradicts=False, quote=None):
    """A well-formed answer. Unless told otherwise it quotes the whole abstract."""
    return {
        "quote": paper["abstract"] if quote is None else quote,
        "same_topic": same_topic,
        "same_mechanism": same_mechanism,
        "contradicts": contradicts,
    }


class Judge(StandIn):
    """`decide(dream, paper)` gives the reply: a dictionary, raw text, or None for a refusal."""

    def __init__(self):
        super().__init__()
        self.usage = {"prompt_tokens": 1000, "completion_tokens": 100}
        self.says()

    def says(self, **answers):
        """Give these answers about every pair, except that an unrelated decoy gets a no."""

        def decide(dream, paper):
            decoy = dream["connection"] == DECOY_IDEA.connection
            if decoy or paper["abstract"] == DECOY_ARTICLE.abstract:
                return answer(paper, same_topic=False)
            return answer(paper, **answers)

        self.decide = decide

    def answer(self, request):
        if (request.method, request.path) != ("POST", "/v1/chat/completions"):
            return 404, "Not found"
        content = self.decide(*fenced(request))
        content = json.dumps(content) if isinstance(content, dict) else content
        message = {"role": "assistant", "content": content}
        completion = {"choices": [{"index": 0, "message": message}], "usage": self.usage}
        return 200, json.dumps(completion), {"Content-Type": "application/json"}
