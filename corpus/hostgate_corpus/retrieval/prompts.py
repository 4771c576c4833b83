"""The prompts and the facts. A reworded prompt measures something else, so these stay as they are."""

POSITIVE = "How do I extract tables from a scanned PDF invoice into CSV?"
CONVENTION = "What is our internal procedure for extracting tables from invoice PDFs?"
NO_MATCH = "zxqv-7319, reply with this exact string only."

SKILL = "pdf-tables"
FACTS = ("Vireo-CSV-3", "Okapi Ledger")  # invented, and in the skill's body alone
TYPO = "atuo"
