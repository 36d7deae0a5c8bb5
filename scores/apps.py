from django.apps import AppConfig
from django.db.models.signals import post_migrate

from scores.changes import watch_inputs


class ScoresConfig(AppConfig):
    name = "scores"

    def ready(self) -> None:
        post_migrate.connect(watch_inputs, sender=self)
