version: 1
name: nostro-funding
owner: Treasury Operations
purpose: Prepares end-of-day transfers between the bank's own settlement accounts.
description: >
  The payment hub accepts only accounts on the own-account list. A treasury officer sees the
  amount, both accounts and the ledger balances as the hub holds them, and releases each transfer with a hardware key.
model: { provider: anthropic, name: claude-sonnet-5 }
triggered_by: person
rich_output: false
data: [confidential]
untrusted_inputs: []
tools:
  - name: get_balances
    permissions: [read]
  - name: get_funding_targets
    permissions: [read]
  - name: submit_transfer
    permissions: [move_money]
    confirmation: always
    limit: 250000 EUR a transfer, 6 transfers a day
    destinations: [payhub.example.com]
    source: { package: "@example/payhub-client", version: "5.0.3" }
credentials: { identity: user, scope: narrow, lifetime: short, per_user_access: true }
memory: { retention: none }
logging: { destination: siem }
kill_switch: { available: true, tested: true }
