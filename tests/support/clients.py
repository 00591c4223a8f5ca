import pytest


def client_library(name):
    return pytest.importorskip(name, reason=f"needs {name}: pip install --group clients")
