"""Django's PostgreSQL backend, which would otherwise check a connection before every pick."""

import time

from django.db.backends.postgresql import base

TRUSTED_SECONDS = 1.0


class DatabaseWrapper(base.DatabaseWrapper):
    trusted_until = 0.0

    def is_usable(self) -> bool:
        if self.errors_occurred or time.monotonic() >= self.trusted_until:
            if not super().is_usable():
                return False
            self.trusted_until = time.monotonic() + TRUSTED_SECONDS
        return True
