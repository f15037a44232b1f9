def strtobool(val: str) -> int:
    if val.lower() not in "y yes t true on 1 n no f false off 0".split():
        raise ValueError(f"invalid truth value {val!r}")
    return int(val.lower() in "y yes t true on 1".split())
