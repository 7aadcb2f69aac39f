"""Runs trials on Ray Tune. No name given here imports Ray until it is used.

`connection` picks the cluster, `tuner` is the Tune experiment, `searcher` feeds it from a schedule, and
`workers` keeps torch loaded between trials. Only `loopback` patches Ray or uses its private API.
"""

from autoaug.search.cluster.connection import Cluster, open_cluster
from autoaug.search.cluster.work import Schedule, Slots, Work, check_loggers

__all__ = ["Cluster", "Schedule", "Slots", "Work", "check_loggers", "open_cluster"]
