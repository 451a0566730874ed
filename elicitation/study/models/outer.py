"""Nothing needs to be prepared."""


def prepare(table: object) -> None:
    pass
