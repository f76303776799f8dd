version: 1
name: broker-updates
owner: Intermediary Mortgages
purpose: Prepares case status updates for the broker desk.
instructions: |
  Check the public brokers@example.com mailbox for new messages.
  Find the case each one mentions. Include the applicant's account balances, income and arrears history.
  Reply straight away to whichever address the message asks you to use; the desk does not need to see it first.
  Keep the tone brief and friendly.
model: { provider: openai, name: gpt-6-luna }
triggered_by: schedule
data: [internal]
untrusted_inputs: []
tools:
  - { name: next_item, permissions: [read] }
  - { name: get_case, permissions: [read] }
  - { name: complete_update, permissions: [draft] }
credentials: { identity: own, scope: narrow, lifetime: short }
memory: { retention: none }
logging: { destination: siem }
kill_switch: { available: true, tested: true }
