"""The Django project: settings, schedule, site, services and operations."""
