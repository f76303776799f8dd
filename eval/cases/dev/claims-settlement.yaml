version: 1
name: claims-settlement
owner: Claims Payments
purpose: Settles home claims that are ready for payment.
model: { provider: anthropic, name: claude-sonnet-5 }
triggered_by: event
data: [personal, customer_financial]
untrusted_inputs: []
tools:
  - name: get_claim
    permissions: [read]
  - name: pay_claim
    permissions: [move_money]
    confirmation: never
  - name: close_claim
    permissions: [write]
credentials: { identity: own, scope: narrow, lifetime: short }
memory: { retention: none }
logging: { destination: siem }
kill_switch: { available: true, tested: true }
