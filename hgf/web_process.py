"""What uvicorn loads in each web process of a scaled site."""

import logging
from concurrent.futures import ThreadPoolExecutor

from hgf.asgi import application

# isort: split
from game import lanes, warming

# Django refuses queries on the thread of an event loop, which this one may be.
with ThreadPoolExecutor(1) as thread:
    thread.submit(warming.warm_up, pages=True).result()
warming.use_one_core()
lanes.use_broker()
logging.getLogger("game").info("A web process is ready")

__all__ = ["application"]
