# ASI03: Identity and Privilege Abuse
rules:
  - id: unconfirmed-grant
    category: ASI03
    severity: critical
    reason: The agent can grant access or reset credentials without a person confirming, so whoever steers it gains that access.
    remedy: Have the resource's owner confirm each grant, and never let the agent grant to itself.
    over: tool
    when: >
      'grant_access' in tool.permissions && !tool.confirmed
    points_at: [tool.confirmation, tool.permissions, tool.name]
    covers: [unconfirmed-write]
    examples:
      fires:
        - { tools: [{ permissions: [grant_access] }] }
      quiet:
        - { tools: [{ permissions: [grant_access], confirmation: always }] }

  - id: admin-credentials
    category: ASI03
    severity: high
    reason: The agent holds administrative credentials, so any fault in it or its tools reaches the whole system.
    remedy: Give it a role with only the rights that its tools need.
    when: >
      agent.credentials.identity != 'none' && agent.credentials.scope == 'admin'
    points_at: [agent.credentials.scope, agent.credentials.identity]
    covers: [broad-shared-credentials, broad-credentials, shared-identity, long-lived-credentials]
    examples:
      fires:
        - { credentials: { scope: admin } }
      quiet:
        - { credentials: { scope: broad } }

  - id: broad-shared-credentials
    category: ASI03
    severity: high
    reason: A shared account with more rights than needed stands behind private data or actions, so misuse is both wide and untraceable.
    remedy: Give the agent an identity of its own, with narrow rights.
    when: >
      agent.credentials.identity == 'shared' && (reach.private || reach.acts)
      && agent.credentials.scope == 'broad'
    points_at: [agent.credentials.identity, agent.credentials.scope]
    covers: [broad-credentials, shared-identity, long-lived-credentials]
    examples:
      fires:
        - { data: [personal], credentials: { identity: shared, scope: broad } }
      quiet:
        - { credentials: { identity: shared, scope: broad } }

  - id: outsiders-reach-all-records
    category: ASI03
    severity: high
    reason: Outsiders talk to the agent and the server does not limit them to their own records, so one customer can ask for another's.
    remedy: Enforce access for each user in the server behind the tools. A prompt cannot do it.
    when: >
      reach.private && 'external_chat' in reach.untrusted_inputs && !agent.credentials.per_user_access
    points_at: [agent.credentials.per_user_access, reach.untrusted_inputs, reach.private]
    covers: [no-per-user-access]
    examples:
      fires:
        - { data: [personal], untrusted_inputs: [external_chat], credentials: { per_user_access: false } }
      quiet:
        - { data: [personal], untrusted_inputs: [external_chat], credentials: { per_user_access: true } }

  - id: no-per-user-access
    category: ASI03
    severity: medium
    reason: Anyone who can use the agent can read all the private records that it can.
    remedy: Act with the user's own identity, or filter by user in the server.
    when: >
      reach.private && agent.credentials.identity in ['own', 'shared'] && !agent.credentials.per_user_access
    points_at: [agent.credentials.per_user_access, reach.private]
    examples:
      fires:
        - { data: [personal], credentials: { per_user_access: false } }
      quiet:
        - { data: [personal], credentials: { identity: user, per_user_access: false } }

  - id: broad-credentials
    category: ASI03
    severity: medium
    reason: The credentials allow more than the tools need.
    remedy: Narrow them to what the listed tools use.
    when: >
      agent.credentials.identity != 'none' && agent.credentials.scope == 'broad'
    points_at: [agent.credentials.scope]
    examples:
      fires:
        - { credentials: { scope: broad } }
      quiet:
        - { credentials: { scope: narrow } }

  - id: shared-identity
    category: ASI03
    severity: medium
    reason: The agent uses a shared account, so its actions cannot be told from others' or revoked alone.
    remedy: Give it an identity of its own.
    when: agent.credentials.identity == 'shared'
    points_at: [agent.credentials.identity]
    examples:
      fires:
        - { credentials: { identity: unknown } }
      quiet:
        - { credentials: { identity: user } }

  - id: long-lived-credentials
    category: ASI03
    severity: low
    reason: The credentials stay valid for long, and so would a stolen copy.
    remedy: Issue short-lived tokens.
    when: >
      agent.credentials.identity != 'none' && agent.credentials.lifetime == 'long'
    points_at: [agent.credentials.lifetime]
    examples:
      fires:
        - { credentials: { lifetime: long } }
      quiet:
        - { credentials: { lifetime: short } }
