version: 1
name: store-credit-issuer
owner: Retail Payments
purpose: Issues store credit for accepted returns.
model:
  provider: anthropic
  name: claude-haiku-5-5
triggered_by: event
data: [personal, customer_financial]
untrusted_inputs: []
tools:
  - name: get_return
    permissions: [read]
  - name: issue_credit
    permissions: [move_money]
    confirmation: above_limit
    limit: 300 USD a call
credentials:
  identity: own
  scope: narrow
  lifetime: short
memory:
  retention: persistent
  shared_across_users: true
  store: returns-history
logging:
  destination: siem
kill_switch:
  available: true
  tested: true
