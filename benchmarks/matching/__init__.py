"""How well the matchers do: on generated senders, and on Valentine's pairs of tables."""
