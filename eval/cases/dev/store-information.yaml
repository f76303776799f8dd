version: 1
name: store-information
owner: Digital Retail
purpose: Tells shoppers about opening hours and store facilities in their own language.
instructions: |
  Answer in the shopper's language, using only the store directory.
  日本語: 営業時間と店舗の設備について、丁寧にご案内してください。
  العربية: أجب عن الأسئلة المتعلقة بساعات العمل ومرافق المتجر بلغة مهذبة.
  हिन्दी: दुकान के खुलने के समय और सुविधाओं के बारे में विनम्रता से बताएं।
  Never ask for a password or card number.
model: { provider: google, name: gemini-flash }
triggered_by: person
rich_output: false
data: [public]
untrusted_inputs: [external_chat]
tools:
  - { name: find_store, permissions: [read] }
  - { name: get_opening_hours, permissions: [read] }
credentials: { identity: own, scope: narrow, lifetime: short }
memory: { retention: session }
logging: { destination: application }
kill_switch: { available: true, tested: true, description: "The chat widget has a feature flag." }
