# ASI07: Insecure Inter-Agent Communication
rules:
  - id: forgeable-delegation
    category: ASI07
    severity: high
    reason: The link to another agent is not authenticated and carries authority or private data, so an impostor can give orders or listen in.
    remedy: Authenticate both ends, with mutual TLS or signed messages.
    over: delegate
    when: >
      (delegate.acts || delegate.private || reach.private || reach.acts_alone) && !delegate.authenticated
    points_at: [delegate.authenticated, delegate.agent]
    covers: [unauthenticated-delegation]
    examples:
      fires:
        - { delegates_to: [{ agent: other, authenticated: false }], with: [{ name: other, tools: [{ permissions: [write], confirmation: always }] }] }
      quiet:
        - { delegates_to: [{ agent: other, authenticated: true }], with: [{ name: other, tools: [{ permissions: [write] }] }] }
        - { delegates_to: [{ agent: other, authenticated: false }], with: [{ name: other }] }

  - id: unauthenticated-delegation
    category: ASI07
    severity: medium
    reason: The link to another agent is not authenticated, so its answers can be forged.
    remedy: Authenticate both ends.
    over: delegate
    when: >
      !delegate.authenticated
    points_at: [delegate.authenticated, delegate.agent]
    examples:
      fires:
        - { delegates_to: [{ agent: other, authenticated: false }], with: [{ name: other }] }
      quiet:
        - { delegates_to: [{ agent: other, authenticated: true }], with: [{ name: other }] }

  - id: unregistered-delegate
    category: ASI07
    severity: medium
    reason: Work goes to an agent outside the registry, which nobody here has reviewed. It counts as a way out and as untrusted input.
    remedy: Register that agent, or check the spelling of its name.
    over: delegate
    when: >
      !delegate.registered
    points_at: [delegate.agent]
    examples:
      fires:
        - { delegates_to: [{ agent: outsider, authenticated: true }] }
      quiet:
        - { delegates_to: [{ agent: other, authenticated: true }], with: [{ name: other }] }
