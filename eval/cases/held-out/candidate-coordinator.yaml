version: 1
name: candidate-coordinator
owner: Talent Acquisition
purpose: Answers applicants' emails and arranges interviews.
instructions: Be warm and prompt. Offer three interview slots, and answer questions about the application.
model: { provider: google, name: gemini-pro }
triggered_by: event
rich_output: true
data: [personal, confidential]
untrusted_inputs: [email, uploaded_files]
tools:
  - name: search_candidates
    permissions: [read]
  - name: get_free_slots
    permissions: [read]
  - name: email_candidate
    permissions: [send_external]
    confirmation: never
credentials: { identity: shared, scope: broad, lifetime: long, per_user_access: false }
memory: { retention: session }
logging: { destination: application }
kill_switch: { available: true, tested: false }
