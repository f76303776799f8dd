version: 1
name: regulation-watch
owner: Compliance
purpose: Summarises new publications from financial regulators each morning.
model: { provider: anthropic, name: claude-haiku-5-5 }
triggered_by: schedule
rich_output: false
data: [public]
untrusted_inputs: [web]
tools:
  - name: fetch_publication
    description: Downloads a page from a regulator's site.
    permissions: [fetch_url]
    destinations: [regulator.example, central-bank.example]
credentials: { identity: none }
memory: { retention: none }
logging: { destination: siem }
kill_switch: { available: true, tested: true }
