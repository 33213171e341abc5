"""Our own secret rules. They fill in what the catalogue of vendors' formats leaves out."""

from toolledger.scanning.rules import assignments, carriers, private_keys, tokens, vendors

RULES = (*tokens.RULES, *private_keys.RULES, *carriers.RULES, *assignments.RULES, *vendors.RULES)
