"""Models to and from the Hub: downloads, cards, remote code and pushes."""
