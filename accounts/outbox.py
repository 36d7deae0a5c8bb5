"""Send the letters that are owed. A crash may repeat one, and loses none."""

import logging
from datetime import timedelta
from smtplib import SMTPRecipientsRefused, SMTPResponseException

from django.conf import settings
from django.core.mail import EmailMessage
from django.utils import timezone

from accounts.models import Letter
from accounts.signin import INVITATION_LIFE, link_for
from common.heartbeats import record_failure, record_success
from common.locks import job_lock

logger = logging.getLogger(__name__)

# Nobody still waits for a link after an hour.
_WORTH_SENDING = {
    Letter.Kind.SIGN_IN: timedelta(hours=1),
    Letter.Kind.INVITATION: timedelta(days=3),
}
_SIGN_IN = """\
Open this link to sign in to the Dream Registry:

{link}

It works once, for {minutes} minutes.
If you did not ask for it, you need do nothing.
"""
_INVITATION = """\
You are invited to the Dream Registry, a public and timestamped record of
machine-made ideas. To join, enter this e-mail address within {days} days at:

{url}/sign-in/

If you do nothing, the address is forgotten.
"""


def send_due() -> int:
    """Returns how many letters went out."""
    sent, now = 0, timezone.now()
    with job_lock("mail", wait=False):
        for kind, life in _WORTH_SENDING.items():
            Letter.objects.filter(kind=kind, asked_at__lt=now - life).delete()
        for letter in Letter.objects.filter(send_at__lte=now).order_by("send_at", "pk"):
            if message := _compose(letter):
                try:
                    message.send()
                except (OSError, ValueError) as error:
                    _put_off(letter, error)
                    if isinstance(error, SMTPRecipientsRefused):
                        continue
                    # The server is at fault, and each further try could cost a whole time-out.
                    break
                record_success("mail")
                sent += 1
            letter.delete()
    return sent


def _compose(letter: Letter) -> EmailMessage | None:
    if letter.kind == Letter.Kind.INVITATION:
        subject = "An invitation to the Dream Registry"
        text = _INVITATION.format(url=settings.REGISTRY_URL, days=INVITATION_LIFE.days)
    elif link := link_for(letter.email, letter.next_path):
        subject = "Sign in to the Dream Registry"
        text = _SIGN_IN.format(link=link, minutes=settings.SESAME_MAX_AGE // 60)
    else:
        return None
    headers = {"Auto-Submitted": "auto-generated"}
    return EmailMessage(subject, text, to=[letter.email], headers=headers)


def _put_off(letter: Letter, error: Exception) -> None:
    code = error.smtp_code if isinstance(error, SMTPResponseException) else 0
    if isinstance(error, SMTPRecipientsRefused):
        [(code, _)] = error.recipients.values()
    # Never the server's own words: they may quote the address, and /status/ is public.
    problem = f"a letter was not sent: {type(error).__name__}{f' {code}' if code else ''}"
    logger.warning("mail: %s", problem)
    record_failure("mail", problem)
    if isinstance(error, SMTPRecipientsRefused) and code >= 500:
        letter.delete()
        return
    delay = timedelta(seconds=min(10 * 2**letter.failures, 900))
    Letter.objects.filter(pk=letter.pk).update(
        failures=letter.failures + 1, send_at=timezone.now() + delay
    )
