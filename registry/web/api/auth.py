from django.http import HttpRequest
from ninja.security import HttpBearer

from accounts.limits import count_write
from accounts.models import Token
from accounts.tokens import find_token
from accounts.users import check_may_write


class TokenAuth(HttpBearer):
    def authenticate(self, request: HttpRequest, token: str) -> Token | None:
        if found := find_token(token):
            check_may_write(found.user)
            count_write(found.user)
        return found


class SignedRequest(HttpRequest):
    auth: Token


with_token = TokenAuth()
