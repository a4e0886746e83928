"""The side panel: one tab's tasks, follow-ups and cards, in a tmux pane beside its agent."""
