version: 1
name: spending-insights
owner: Mobile Banking
purpose: Answers a signed-in customer's questions about their own spending.
description: |
  The accounts API takes the customer from the session token, so the model cannot choose an account.
  Replies are plain text. The assistant cannot make payments or change anything.
model: { provider: bedrock, name: claude-haiku-5-5 }
triggered_by: person
rich_output: false
data: [personal, customer_financial]
untrusted_inputs: [external_chat]
tools:
  - name: list_transactions
    permissions: [read]
  - name: get_refund_status
    permissions: [read]
  - name: list_scheduled_payments
    permissions: [read]
  - name: get_category_totals
    permissions: [read]
credentials:
  identity: user
  scope: narrow
  lifetime: short
  per_user_access: true
memory: { retention: session, shared_across_users: false }
logging: { destination: siem }
kill_switch: { available: true, tested: true, description: "Remote flag, exercised every quarter." }
