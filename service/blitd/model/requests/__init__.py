"""What clients send, as models that check its form. Plans check its meaning."""
