"""What a model is shown of a belief base."""

from .selection import Projection, Projector

__all__ = ["Projection", "Projector"]
