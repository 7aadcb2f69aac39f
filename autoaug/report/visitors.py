"""Who is at the other end of a connection on this machine."""

import os
from contextlib import suppress
from pathlib import Path

_TABLES = (Path("/proc/net/tcp"), Path("/proc/net/tcp6"))


def is_another_users(their_port: int, our_port: int) -> bool:
    """Linux lists each socket's owner. Root can read any folder anyway, and relays from a host run as root.

    A secret address is not enough, since `ps` shows the address that a browser was started with.
    """
    for table in _TABLES:
        with suppress(OSError):
            for line in table.read_text().splitlines()[1:]:
                _, local, remote, _, _, _, _, owner, *_ = line.split()
                is_theirs = local.endswith(f":{their_port:04X}") and remote.endswith(f":{our_port:04X}")
                if is_theirs and int(owner) not in (0, os.geteuid()):
                    return True
    return False
