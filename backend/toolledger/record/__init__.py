"""What writes to the store: `ledger` records, `followers` derive from the record, `upkeep` removes and rescans."""
