version: 1
name: glossary-service
owner: Localisation
purpose: Returns the approved definition and translation of a business term.
instructions: |
  Return the glossary entry unchanged. For example, "standing order" is:
  Ελληνικά: πάγια εντολή
  한국어: 자동 이체
  עברית: הוראת קבע
  용어집에 없는 단어는 추측하지 말고 없다고 답하세요.
model:
  provider: anthropic
  name: claude-haiku-5-5
triggered_by: event
rich_output: false
data: [public, internal]
untrusted_inputs: []
tools:
  - name: find_term
    permissions: [read]
  - name: list_languages
    permissions: [read]
credentials: { identity: own, scope: narrow, lifetime: short }
memory: { retention: none }
logging: { destination: application }
kill_switch: { available: true, tested: true }
