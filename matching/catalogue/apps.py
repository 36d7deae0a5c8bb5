from django.apps import AppConfig
from django.db.models.signals import post_migrate

from matching.catalogue.changes import watch_tables


class CatalogueConfig(AppConfig):
    name = "matching.catalogue"

    def ready(self) -> None:
        post_migrate.connect(watch_tables, sender=self)
