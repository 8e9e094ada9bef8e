"""A client for the stereobp service, with NumPy arrays in and out. The service's messages are in `stereobp.v1`."""

from stereobp._client import Client
from stereobp._connection import Tls
from stereobp._errors import Error, FrameError, ServiceError
from stereobp._images import View
from stereobp._result import Result

__all__ = ["Client", "Error", "FrameError", "Result", "ServiceError", "Tls", "View"]
