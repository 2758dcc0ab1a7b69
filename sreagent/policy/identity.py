"""Who is acting. The answer comes from the kernel, because anyone can set USER or LOGNAME."""

import os
import pwd


def system_identity() -> str:
    uid = os.geteuid()
    try:
        return pwd.getpwuid(uid).pw_name
    except KeyError:
        # Containers often run under a uid that has no account.
        return f"uid:{uid}"
