"""What every server package needs: outbound HTTP, locks, progress and heartbeats."""
