from tests.notifications.conftest import receiver, scene, smtp

__all__ = ["receiver", "scene", "smtp"]
