"""Send one delivery by mail."""

from contextlib import suppress
from email.utils import format_datetime, parseaddr
from smtplib import SMTPDataError, SMTPRecipientsRefused, SMTPResponseException
from urllib.parse import urlsplit

from django.conf import settings
from django.core.mail import EmailMessage, get_connection

from notifications import letters
from notifications.models import Delivery
from notifications.results import Result, Send
from notifications.wording import marks, one_line


def _message(delivery: Delivery) -> EmailMessage:
    subscription = delivery.subscription
    domain = parseaddr(settings.DEFAULT_FROM_EMAIL)[1].partition("@")[2]
    domain = domain or str(urlsplit(settings.REGISTRY_URL).hostname)
    headers = {
        "Message-ID": f"<{delivery.public_id}@{domain}>",
        "Date": format_datetime(delivery.made_at),
        "Auto-Submitted": "auto-generated",
    }
    if delivery.kind == Delivery.Kind.CONFIRMATION:
        subject, text = letters.confirmation(subscription)
    else:
        subject, text = letters.news(delivery, delivery.notices_in_order())
        headers |= {
            "List-Id": f"Dream Registry <hits.{domain}>",
            "List-Unsubscribe": f"<{letters.unsubscribe_link(subscription)}>",
            "List-Unsubscribe-Post": "List-Unsubscribe=One-Click",
        }
    # A mail program would decode "=?...?=" in a dream's title into any character at all.
    subject = marks() + one_line(subject).replace("=?", "= ?")
    return EmailMessage(subject, text, to=[subscription.email], headers=headers)


def prepare(delivery: Delivery) -> Send:
    message = _message(delivery)

    def send() -> Result:
        connection, uncertain = get_connection(), False
        try:
            connection.open()
            uncertain = True
            connection.send_messages([message])
        except SMTPRecipientsRefused as error:
            [(code, _)] = error.recipients.values()
            # For a confirmed address even 5xx is tried again: it is often the relay's own fault.
            gone = code >= 500 and delivery.kind == Delivery.Kind.CONFIRMATION
            return Result(f"the mail server refused the address with {code}", code, gone=gone)
        except SMTPResponseException as error:
            code, ours = error.smtp_code, not isinstance(error, SMTPDataError)
            return Result(f"the mail server answered {code}", code, ours=ours)
        except OSError as error:
            problem = f"the mail server failed: {type(error).__name__}"
            return Result(problem, uncertain=uncertain, ours=not uncertain)
        finally:
            # A server that has taken the message may still be rude in parting.
            with suppress(OSError):
                connection.close()
        return Result()

    return send
