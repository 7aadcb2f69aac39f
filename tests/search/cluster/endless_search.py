"""A user's program: it runs one trial that ends, then one that doesn't, and writes down what it saw."""

import json
import os
import signal
import sys
from pathlib import Path

from autoaug.search.cluster import open_cluster
from tests.search.cluster.cheap_work import Stages, execute, work

signal.signal(signal.SIGINT, signal.default_int_handler)  # As in a terminal, however the tests were started.
folder, dashboard = Path(sys.argv[1]), sys.argv[2] == "dashboard"
before = dict(os.environ), signal.getsignal(signal.SIGTERM)
schedule = Stages([work("first", say="noise")], [work("endless", touch=folder / "busy", sleep=600)])
try:
    with open_cluster(dashboard=dashboard) as cluster:
        (folder / "url").write_text(str(cluster.dashboard_url))
        execute(schedule, cluster, ["tensorboard"], folder)
except KeyboardInterrupt:
    seen = {
        "ended": schedule.ended,
        "restored": before == (dict(os.environ), signal.getsignal(signal.SIGTERM)),
        "torch": "torch" in sys.modules,
    }
    (folder / "seen").write_text(json.dumps(seen))
