"""What every route shares: connections, guards, bodies and refusals."""
