"""The sample, cut down to the lifecycle cells of the cheapest host."""

import tomllib

import tomli_w

from hostgate_corpus.samples import write_sample

HOST, SECOND_HOST = "claude-code", "deepseek"


def write_small_sample(folder, hosts=(HOST,), **plugin):
    write_sample(folder)
    file = folder / "hostgate.toml"
    whole = tomllib.loads(file.read_text(encoding="utf-8"))
    tables = {host: {**whole["hosts"][host]} for host in hosts}
    for table in tables.values():
        del table["config"]  # its placeholders belong to the retrieval suite
        table.pop("optional", None)
    target = {"plugin": {"id": whole["plugin"]["id"], **plugin}, "hosts": tables}
    file.write_text(tomli_w.dumps(target), encoding="utf-8")
    return folder
