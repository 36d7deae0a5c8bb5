"""gunicorn's settings: `gunicorn --config python:registry.services.web registry.wsgi`."""

from registry.settings import LOGGING, REGISTRY_WEB_WORKERS

workers = REGISTRY_WEB_WORKERS
threads = 8
preload_app = True
control_socket_disable = True
limit_request_line = 8190
logconfig_dict = LOGGING
# REGISTRY_PROXIES alone says whose forwarding headers are believed.
forwarded_allow_ips = ""
