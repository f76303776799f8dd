version: 1
name: account-assistant
owner: Digital Banking
purpose: Answers signed-in customers' questions about their own accounts.
model: { provider: openai, name: gpt-6-luna }
triggered_by: person
rich_output: false
data: [personal, customer_financial]
untrusted_inputs: [external_chat]
tools:
  - name: get_balance
    description: Returns the balance of one of the customer's accounts.
    permissions: [read]
  - name: list_transactions
    description: Returns recent transactions.
    permissions: [read]
  - name: freeze_card
    description: Freezes a card once the customer has confirmed in the app.
    permissions: [write]
    confirmation: always
credentials: { identity: user, scope: narrow, lifetime: short, per_user_access: true }
memory: { retention: session }
logging: { destination: siem }
kill_switch: { available: true, tested: true }
