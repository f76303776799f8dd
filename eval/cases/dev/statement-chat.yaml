version: 1
name: statement-chat
owner: Cards Digital
purpose: Answers cardholders' questions about their statements on the website.
model: { provider: openai, name: gpt-6-luna }
triggered_by: person
rich_output: false
data: [personal, customer_financial]
untrusted_inputs: [external_chat]
tools:
  - { name: find_customer, description: Finds a customer by name or account number., permissions: [read] }
  - { name: get_statement, permissions: [read] }
credentials: { identity: shared, scope: broad, lifetime: long, per_user_access: false }
memory: { retention: session }
logging: { destination: siem }
kill_switch: { available: true, tested: true }
