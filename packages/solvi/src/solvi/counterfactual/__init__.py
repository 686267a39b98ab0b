"""The least change of a decision's input that gives another answer. Start at `Response.counterfactual`."""

from .findings import Change, Counterfactual, Counterfactuals

__all__ = ["Change", "Counterfactual", "Counterfactuals"]
