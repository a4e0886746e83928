"""Talking to an agent from afar: saying something, reading its replies, interrupting it, and pressing a key."""
