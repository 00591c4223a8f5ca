from tests.support.library import library, server

__all__ = ["library", "server"]
