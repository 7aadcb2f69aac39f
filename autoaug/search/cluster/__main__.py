"""`python -m autoaug.search.cluster` keeps the embedded cluster up until Ctrl-C."""

from autoaug.search.cluster import open_cluster
from autoaug.search.cluster.process_state import wait_for_interrupt

with open_cluster() as cluster:
    print(f"Address: {cluster.address}")
    print(f"Dashboard: {cluster.dashboard_url} ({cluster.token_hint})", flush=True)
    wait_for_interrupt()
