"""Improving a plan by small changes, with simulated annealing.

A `Board` (in `board`) holds the current plan and the score of each of its pieces. `grid`, `routes`, `order`
and `assign` each add one shape's moves; `nearness` and `rebuild` serve the moves of routes. `anneal` chooses
among the moves and sets the temperature, and `prices` sets what it costs to break a check on the way.
"""
