"""What the pages share, and the frame around them."""

from .frame import main

__all__ = ["main"]
