"""Django's Redis cache, which would otherwise connect afresh for every request and socket."""

from functools import cache
from typing import Any

from django.core.cache.backends import redis


@cache
class _SharedClient(redis.RedisCacheClient):
    """One for each server, whichever thread asks."""

    def __init__(self, server: str) -> None:
        super().__init__([server])
        self.client = super().get_client(write=True)

    def get_client(self, key: Any = None, *, write: bool = False) -> Any:
        return self.client


class RedisCache(redis.RedisCache):
    def __init__(self, server: str, params: Any) -> None:
        super().__init__(server, params)
        self._cache = _SharedClient(server)
