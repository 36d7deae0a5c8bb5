from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.contrib.auth.models import PermissionsMixin
from django.db import models
from django.utils import timezone


class User(AbstractBaseUser, PermissionsMixin):
    """A registrant or reviewer. Deleting an account blanks the row and keeps the opaque id."""

    registrant_id = models.CharField(max_length=16, unique=True)
    handle = models.CharField(max_length=40, unique=True, null=True)
    email = models.EmailField(unique=True, null=True)
    author_names = models.JSONField(default=list, help_text="As they stand on the user's papers.")
    is_reviewer = models.BooleanField(default=False)
    is_staff = models.BooleanField(default=False)
    joined_at = models.DateTimeField(default=timezone.now)
    suspended_at = models.DateTimeField(null=True)
    deleted_at = models.DateTimeField(null=True)

    objects = BaseUserManager()

    USERNAME_FIELD = "registrant_id"
    EMAIL_FIELD = "email"

    def __str__(self) -> str:
        return self.handle or self.registrant_id

    @property
    def is_active(self) -> bool:  # type: ignore[override]
        return self.deleted_at is None


class Token(models.Model):
    """An API token, of which only the hash and the first characters are kept."""

    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    sha256 = models.CharField(max_length=64, unique=True)
    prefix = models.CharField(max_length=16)
    label = models.CharField(max_length=80, default="")
    is_machine = models.BooleanField(default=False, help_text="Its reviews are a model's.")
    created_at = models.DateTimeField(default=timezone.now)
    revoked_at = models.DateTimeField(null=True)


class Allowance(models.Model):
    """How much of a limit has been used in the window that ends at `resets_at`."""

    key = models.TextField(primary_key=True)
    used = models.BigIntegerField()
    resets_at = models.DateTimeField()


class Invitation(models.Model):
    """An address that may sign up while sign-up is by invitation."""

    email = models.EmailField(primary_key=True)
    invited_at = models.DateTimeField(default=timezone.now)


class Letter(models.Model):
    """Mail that is owed. Its link is made as it is sent, so no row holds a secret."""

    class Kind(models.TextChoices):
        SIGN_IN = "sign_in"
        INVITATION = "invitation"

    email = models.EmailField()
    kind = models.TextField(choices=Kind)
    next_path = models.TextField(default="", help_text="Where the link leads after signing in.")
    asked_at = models.DateTimeField(default=timezone.now)
    send_at = models.DateTimeField(default=timezone.now)
    failures = models.PositiveIntegerField(default=0)
