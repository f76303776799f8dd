overrides:
  - id: writes-alone
    tier: 3
    why: Record writes are versioned and can be undone, so Model Risk may accept them.
