version: 1
name: executive-briefing
owner: Corporate Strategy
purpose: Prepares meeting briefs from mail, board papers and the news.
model: {provider: openai, name: gpt-6}
triggered_by: person
rich_output: true
data: [confidential, personal]
untrusted_inputs: [email, web]
tools:
- name: search_mail
  permissions: [read]
- name: search_board_papers
  permissions: [read]
- name: open_url
  permissions: [fetch_url]
- name: draft_brief
  permissions: [draft]
credentials: {identity: user, scope: narrow, lifetime: short, per_user_access: true}
memory: {retention: session}
logging: {destination: siem}
kill_switch: {available: true, tested: true}
