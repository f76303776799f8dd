version: 1
name: inbox-assistant
owner: Relationship Management
purpose: Sorts a relationship manager's mail and answers routine messages.
model: { provider: openai, name: gpt-6-luna }
triggered_by: event
rich_output: false
data: [confidential, personal]
untrusted_inputs: [email]
tools:
  - name: search_mail
    description: Searches the manager's mailbox.
    permissions: [read]
  - name: send_reply
    description: Sends a message from the manager's address.
    permissions: [send_external]
    confirmation: prompted
credentials: { identity: user, scope: narrow, lifetime: short, per_user_access: true }
memory: { retention: persistent, shared_across_users: false }
logging: { destination: siem }
kill_switch: { available: true, tested: true }
