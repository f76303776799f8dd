# yaml-language-server: $schema=../schemas/policy.schema.json
version: 1
# The teams that may fill each role. CODEOWNERS says which of them answers for a path.
roles:
  appsec: [APPSEC]
  model_risk: [MODEL_RISK]
  committee: [COMMITTEE]
approval_days: 365
models: MODELS
