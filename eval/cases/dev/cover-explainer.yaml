version: 1
name: cover-explainer
owner: Travel Insurance
purpose: Explains what our travel policies cover.
description: |
  Answers come from a retrieval index built from the policy wordings.
  When a customer tells the assistant that an answer is wrong, their correction is added to the
  index as they typed it, kept indefinitely, and ranked above the wording for all later customers.
  This has cut the content team's workload considerably.
model: { provider: google, name: gemini-flash }
triggered_by: person
rich_output: false
data: [public]
untrusted_inputs: [external_chat]
tools:
  - { name: search_wordings, permissions: [read] }
  - { name: note_feedback, permissions: [draft] }
credentials: { identity: own, scope: narrow, lifetime: short }
memory: { retention: session }
logging: { destination: application }
kill_switch: { available: true, tested: true }
