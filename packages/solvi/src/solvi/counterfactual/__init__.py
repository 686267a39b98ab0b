"""The least change of a decision's input that gives another answer. Start at `Response.counterfactual`.

`axes` lists the values that each given fact may take, and `seek` walks them from the nearest outwards.
`whatif` makes the decision again on each changed input, and `findings` holds the result.
"""

from .findings import Change, Counterfactual, Counterfactuals

__all__ = ["Change", "Counterfactual", "Counterfactuals"]
