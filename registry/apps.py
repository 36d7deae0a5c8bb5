from django.apps import AppConfig
from django.core import checks

from registry.deployment import check_deployment


class RegistryConfig(AppConfig):
    name = "registry"

    def ready(self) -> None:
        checks.register(check_deployment, deploy=True)
