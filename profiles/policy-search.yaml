version: 1
name: policy-search
owner: People Operations
purpose: Answers employees' questions from the staff handbook.
model: { provider: openai, name: gpt-6-luna }
triggered_by: person
rich_output: false
data: [internal]
untrusted_inputs: []
tools:
  - name: search_handbook
    description: Returns the handbook's passages that match a question.
    permissions: [read]
credentials: { identity: own, scope: narrow, lifetime: short }
memory: { retention: session }
logging: { destination: siem }
kill_switch: { available: true, tested: true }
