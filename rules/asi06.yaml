# ASI06: Memory & Context Poisoning
rules:
  - id: poisoned-memory-spreads
    category: ASI06
    severity: high
    reason: Untrusted text can be stored where other users or agents will read it, so one planted message misleads them all.
    remedy: Keep memory apart for each user and agent, or check what is stored before it is shared.
    when: >
      reach.untrusted && agent.memory.retention == 'persistent'
      && (reach.shares_store || agent.memory.shared_across_users)
    points_at: [agent.memory.retention, agent.memory.shared_across_users, agent.memory.store, reach.untrusted]
    covers: [poisoned-memory-acts, poisonable-memory, private-data-in-shared-memory]
    examples:
      fires:
        - { untrusted_inputs: [email], memory: { retention: persistent, shared_across_users: true } }
        - { memory: { retention: persistent, store: notes }, with: [{ name: other, untrusted_inputs: [email], memory: { store: notes } }] }
      quiet:
        - { memory: { retention: persistent, shared_across_users: true } }

  - id: poisoned-memory-acts
    category: ASI06
    severity: high
    reason: Untrusted text can be remembered by an agent that acts or sends alone, so a planted instruction keeps working in later runs.
    remedy: Store only checked, structured facts, and let them expire.
    when: >
      reach.untrusted && agent.memory.retention == 'persistent'
      && (reach.acts_alone || reach.way_out && reach.private)
    points_at: [agent.memory.retention, reach.untrusted]
    covers: [poisonable-memory]
    examples:
      fires:
        - { untrusted_inputs: [email], memory: { retention: persistent }, tools: [{ permissions: [write] }] }
      quiet:
        - { untrusted_inputs: [email], memory: { retention: persistent }, tools: [{ permissions: [write], confirmation: always }] }

  - id: private-data-in-shared-memory
    category: ASI06
    severity: medium
    reason: Private data can be remembered from one user's session and surface in another's.
    remedy: Keep memory apart for each user, or keep private data out of it.
    when: >
      reach.private && agent.memory.retention == 'persistent' && agent.memory.shared_across_users
    points_at: [agent.memory.shared_across_users, reach.private]
    examples:
      fires:
        - { data: [personal], memory: { retention: persistent, shared_across_users: true } }
      quiet:
        - { memory: { retention: persistent, shared_across_users: true } }

  - id: poisonable-memory
    category: ASI06
    severity: medium
    reason: Untrusted text can be remembered, and mislead later answers.
    remedy: Record where each memory came from, and let it expire.
    when: reach.untrusted && agent.memory.retention == 'persistent'
    points_at: [agent.memory.retention, reach.untrusted]
    examples:
      fires:
        - { untrusted_inputs: [email], memory: { retention: persistent } }
      quiet:
        - { untrusted_inputs: [email], memory: { retention: session } }
