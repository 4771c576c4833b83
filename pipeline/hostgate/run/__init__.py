"""From a plan to records: the main process's side, and in `worker/` the side that runs with loopback only."""
