"""What only a person may do. Each checks the actor's role, takes the lock, and goes on record."""
