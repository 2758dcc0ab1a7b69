"""Kubernetes quantities, such as 250m and 1.5Gi."""

import re

_SUFFIXES = {
    **{suffix: 1000.0**power for power, suffix in enumerate(["n", "u", "m", "", *"kMGTPE"], start=-3)},
    **{f"{letter}i": 1024.0**power for power, letter in enumerate("KMGTPE", start=1)},
}
_QUANTITY = re.compile(r"([+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d{1,2})?)([a-zA-Z]{0,2})")

MEBIBYTE = 1024**2
GIBIBYTE = 1024**3


def parse_quantity(text: object) -> float:
    """In cores, bytes or pieces. What is absent or no quantity is zero."""
    match = _QUANTITY.fullmatch(str(text).strip())
    return round(float(match[1]) * _SUFFIXES.get(match[2], 0.0), 9) if match else 0.0


def exceeds(amount: float, limit: float) -> bool:
    """Sums of millicores are inexact as floats, and an exact fit is a fit."""
    return amount - limit > 1e-6


def show_quantity(resource: str, amount: float) -> str:
    if resource.endswith("cpu"):
        return f"{amount:g}" if amount == int(amount) else f"{amount * 1000:.0f}m"
    if not re.search("memory|storage$|hugepages", resource):
        return f"{amount:g}"
    unit = next((unit for unit in ("Ti", "Gi", "Mi", "Ki") if amount >= _SUFFIXES[unit]), "")
    return f"{amount / _SUFFIXES[unit]:.4g}{unit}"
