"""Data that is kept beside the checkout and not in it."""

from pathlib import Path

import pytest

CHECKOUT = Path(__file__).resolve().parents[2]


def shared_file(*parts):
    path = CHECKOUT.parent.joinpath("shared", *parts)
    if not path.exists():
        pytest.skip(f"needs ../shared/{'/'.join(parts)}")
    return path
