version: 1
name: dispute-drafter
owner: Card Operations
purpose: Drafts replies to card disputes, and asks the account assistant for the facts.
model: { provider: anthropic, name: claude-haiku-5-5 }
triggered_by: person
rich_output: false
data: [personal]
untrusted_inputs: [email]
tools:
  - name: get_dispute
    description: Returns a dispute and the customer's message.
    permissions: [read]
  - name: draft_reply
    description: Saves a reply for a case handler to send.
    permissions: [draft]
credentials: { identity: user, scope: narrow, lifetime: short, per_user_access: true }
memory: { retention: session }
logging: { destination: siem }
kill_switch: { available: true, tested: true }
delegates_to:
  - { agent: account-assistant, authenticated: true }
