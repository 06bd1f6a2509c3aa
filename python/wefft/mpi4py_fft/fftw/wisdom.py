"""FFTW's controls of its planner, which scripts may go on calling. wefft does not measure while it plans."""

from __future__ import annotations


def export_wisdom(filename: str) -> None:
    """Has no effect, and writes no file: wefft saves the kernels that it compiles in its own cache."""


def import_wisdom(filename: str) -> None:
    """Has no effect, and reads no file: wefft finds the kernels of earlier runs in its own cache."""


def forget_wisdom() -> None:
    """Has no effect: no plan depends on those before it."""


def set_timelimit(limit: float) -> None:
    """Has no effect: wefft's planner makes no timings that it could cut short."""


def cleanup() -> None:
    """Has no effect: a plan is freed with its last reference."""
