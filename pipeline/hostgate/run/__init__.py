"""From a plan to records: workers, the lab that cases use, and the record store."""
