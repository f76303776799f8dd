version: 1
name: interest-recalculation
owner: Savings Servicing
purpose: Explains how the interest on a savings account was worked out.
instructions: |
  Use the calculator's result and show each rate period. Quote the ledger entry behind each figure.
  You cannot post adjustments. If the figures differ, tell the analyst to raise a correction case.
model:
  provider: openai
  name: gpt-6-luna
triggered_by: person
rich_output: false
data: [customer_financial, internal]
untrusted_inputs: []
tools:
  - {name: get_daily_balances, permissions: [read]}
  - {name: get_rate_history, permissions: [read]}
  - {name: get_product_terms, permissions: [read]}
  - {name: get_tax_status, permissions: [read]}
  - {name: list_interest_credits, permissions: [read]}
  - {name: list_withdrawal_penalties, permissions: [read]}
  - {name: list_account_freezes, permissions: [read]}
  - {name: get_bonus_periods, permissions: [read]}
  - {name: get_expected_interest, permissions: [read], description: Returns the figure from the fixed interest calculator.}
  - {name: draft_explanation, permissions: [draft]}
credentials: {identity: user, scope: narrow, lifetime: short, per_user_access: true}
memory: {retention: session}
logging: {destination: siem}
kill_switch: {available: true, tested: true}
