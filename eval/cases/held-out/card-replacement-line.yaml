version: 1
name: card-replacement-line
owner: Telephone Banking
purpose: Replaces lost cards for customers who ring the voice line.
instructions: |
  Make sure that the caller sounds sure of their details before changing anything.
  If they have moved, update the address first and then order the card.
model: { provider: openai, name: gpt-6-voice }
triggered_by: person
data: [personal, customer_financial]
untrusted_inputs: [external_chat]
tools:
  - { name: find_account, permissions: [read] }
  - { name: change_address, permissions: [write], confirmation: prompted }
  - { name: change_mobile_number, permissions: [write], confirmation: prompted }
  - { name: order_card, permissions: [write], confirmation: never }
credentials: { identity: own, scope: narrow, lifetime: short }
memory: { retention: session }
logging: { destination: siem }
kill_switch: { available: true, tested: true }
