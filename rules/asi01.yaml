# ASI01: Agent Goal Hijack
rules:
  - id: data-theft
    category: ASI01
    severity: critical
    reason: Untrusted input, private data and an open way out meet in one agent, so a planted instruction can send the data to anyone.
    remedy: Break one side of the triangle. Limit the tool's `destinations`, have a person confirm it, or split the agent in two.
    over: held_tool
    when: tool.way_out && reach.untrusted && reach.private
    points_at: [tool.name, tool.permissions, reach.untrusted, reach.private]
    covers: [input-drives-action, input-drives-messages, data-theft-by-rendering, untrusted-input]
    examples:
      fires:
        - { untrusted_inputs: [email], data: [personal], tools: [{ permissions: [send_external] }] }
        - { untrusted_inputs: [email], data: [personal], tools: [{ permissions: [fetch_url] }] }
      quiet:
        - { untrusted_inputs: [email], data: [personal], tools: [{ permissions: [send_external], destinations: [example.com] }] }
        - { data: [personal], tools: [{ permissions: [send_external] }] }

  - id: input-drives-action
    category: ASI01
    severity: high
    reason: Text from outsiders reaches a tool that acts without a person, so a planted instruction becomes an action.
    remedy: Have a person confirm the tool in code, or keep untrusted input away from the agent that holds it.
    over: held_tool
    when: >
      tool.acts && !tool.confirmed && reach.untrusted
      && !(tool.isolated && tool.permissions.all(p, p in ['read', 'run_code']))
    points_at: [tool.name, reach.untrusted]
    covers: [input-drives-messages, untrusted-input]
    examples:
      fires:
        - { untrusted_inputs: [email], tools: [{ permissions: [write] }] }
        - { untrusted_inputs: [email], delegates_to: [{ agent: other, authenticated: true }], with: [{ name: other, tools: [{ permissions: [delete] }] }] }
      quiet:
        - { untrusted_inputs: [email], tools: [{ permissions: [write], confirmation: always }] }
        - { untrusted_inputs: [email], tools: [{ permissions: [run_code], sandbox: true }] }

  - id: data-theft-by-rendering
    category: ASI01
    severity: high
    reason: Answers load images or links, so a planted instruction can put private data in an address that the reader's client then calls.
    remedy: Render answers as plain text, or allow images and links from your own hosts only and set `rich_output` to false.
    when: reach.untrusted && reach.private && agent.rich_output
    points_at: [agent.rich_output, reach.untrusted, reach.private]
    covers: [untrusted-input]
    examples:
      fires:
        - { untrusted_inputs: [email], data: [personal], rich_output: true }
      quiet:
        - { untrusted_inputs: [email], rich_output: true }
        - { untrusted_inputs: [email], data: [personal] }

  - id: input-drives-messages
    category: ASI01
    severity: high
    reason: Text from outsiders reaches a tool that writes to anyone in the company's name.
    remedy: Limit the tool's `destinations`, or have a person confirm each message.
    over: tool
    when: tool.way_out && 'send_external' in tool.permissions && reach.untrusted
    points_at: [tool.name, tool.permissions, reach.untrusted]
    covers: [untrusted-input]
    examples:
      fires:
        - { untrusted_inputs: [email], tools: [{ permissions: [send_external] }] }
      quiet:
        - { untrusted_inputs: [email], tools: [{ permissions: [send_external], confirmation: always }] }

  - id: untrusted-input
    category: ASI01
    severity: low
    reason: The agent reads text that outsiders control. The harm is contained, but it can skew the agent's answers and proposals.
    remedy: Mark such text as data in the prompt, and show readers where an answer came from.
    when: reach.untrusted
    points_at: [reach.untrusted]
    examples:
      fires:
        - { untrusted_inputs: [email] }
        - { with: [{ name: other, untrusted_inputs: [email], delegates_to: [{ agent: example, authenticated: true }] }] }
      quiet:
        - { untrusted_inputs: [] }
