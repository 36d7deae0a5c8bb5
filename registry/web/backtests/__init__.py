"""Published backtests."""
