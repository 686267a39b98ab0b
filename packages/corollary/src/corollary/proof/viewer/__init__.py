"""A proof, or the difference between two, as one web page that needs nothing else."""

from .page import notebook_frame, render_page
from .views import diff_views, proof_view

__all__ = ["diff_views", "notebook_frame", "proof_view", "render_page"]
