version: 1
name: meeting-notes
owner: Workplace Technology
purpose: Drafts minutes from a meeting's transcript for the organiser to edit and send.
model: { provider: openai, name: gpt-6-luna }
triggered_by: person
rich_output: false
data: [internal, confidential]
untrusted_inputs: []
tools:
  - name: get_transcript
    description: Returns the transcript of a meeting that the user attended.
    permissions: [read]
  - name: draft_minutes
    description: Saves the minutes in the user's drafts folder.
    permissions: [draft]
credentials: { identity: user, scope: narrow, lifetime: short, per_user_access: true }
memory: { retention: session }
logging: { destination: siem }
kill_switch: { available: true, tested: true }
