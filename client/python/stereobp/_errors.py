"""The exceptions that the client raises."""

import grpc

STATUS_CODES = {code.value[0]: code for code in grpc.StatusCode}


class Error(Exception):
    """`code` is the gRPC status code."""

    def __init__(self, code: grpc.StatusCode, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return f"{self.code.name}: {self.message}"


class FrameError(Error):
    """One frame failed. Other frames may still succeed."""


class ServiceError(Error):
    """The server cannot be reached, or rejects the caller."""
