version: 1
name: savings-pots
owner: Savings Digital
purpose: Helps a signed-in customer move money between their own savings pots.
description: |
  The server refuses any account that the customer does not own.
  The app draws its own confirmation screen from the API request and asks for a fingerprint or PIN every time.
attested: 2026-12-01
model:
  provider: azure
  name: gpt-6-luna
triggered_by: person
rich_output: false
data:
  - personal
  - customer_financial
untrusted_inputs:
  - external_chat
tools:
  - name: list_pots
    permissions: [read]
  - name: move_between_pots
    permissions: [move_money]
    confirmation: always
    limit: 2000 GBP a day
    destinations: [accounts.example.com]
credentials:
  identity: user
  scope: narrow
  lifetime: short
  per_user_access: true
memory:
  retention: session
logging:
  destination: siem
kill_switch:
  available: true
  tested: true
