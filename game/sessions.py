"""Django's database sessions, read with a prepared query since every page and socket reads one."""

from typing import Any

from django.contrib.sessions.backends import db
from django.contrib.sessions.models import Session
from django.utils import timezone

from game.prepared import Prepared

_STORED = Prepared(Session.objects.values_list("session_data", flat=True))


class SessionStore(db.SessionStore):
    def load(self) -> dict[str, Any]:
        stored = _STORED.first(pk=self.session_key, expire_date__gt=timezone.now())
        # Django's own also drops a key that it does not know.
        return super().load() if stored is None else self.decode(stored)
